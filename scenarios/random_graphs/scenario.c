/* Each schedule draws a program, runs it on the naive engine, and then on the workers. Every read
 * must give the same numbers both times.
 *
 * A program has a few slots, each of which holds an array of 1 or 2 rows, as an image or flat. So
 * few shapes need few kernels, and oneDNN has generated them before the snapshot. */
#include "scenarios/support/support.h"

enum { SLOTS = 3, STEPS = 10, CHANNELS = 8, SIDE = 2, WORKERS = 3, WARM_UP_PROGRAMS = 600 };

struct program {
    unsigned random;
    struct rt_array *slots[SLOTS];
    struct rt_array *weights;
    struct rt_cached_graph *graph;
    struct rb_oracle *next_oracle;
};

static int draw(struct program *program, size_t bound) {
    return rand_r(&program->random) % (int)bound;
}

static struct rt_array *pick(struct program *program) {
    return program->slots[draw(program, SLOTS)];
}

/* The array that it displaces is deleted, perhaps while operations on it are queued. */
static void keep(struct program *program, struct rt_array *array) {
    struct rt_array **slot = &program->slots[draw(program, SLOTS)];
    rt_array_release(*slot);
    *slot = array;
}

/* A view of any array, as an image or flat, of at most `rows` rows. */
static struct rt_array *view(struct program *program, int rank, int rows) {
    struct rt_array *array = pick(program);
    int available = array->shape.dims[0];
    rows = rows < available ? rows : available;
    int begin = draw(program, (size_t)available - (size_t)rows + 1);
    struct rt_error error;
    struct rt_array *slice = rt_array_slice(array, begin, begin + rows, &error);
    rb_require(slice, &error);
    struct rt_shape shape =
        rank == 4 ? RT_SHAPE(rows, CHANNELS, SIDE, SIDE) : RT_SHAPE(rows, CHANNELS * SIDE * SIDE);
    struct rt_array *reshaped = rt_array_reshape(slice, shape, &error);
    rb_require(reshaped, &error);
    rt_array_release(slice);
    return reshaped;
}

/* Keeps the result, or writes it over an array of its shape, which may overlap the inputs. */
static void apply(struct program *program, struct rt_op op, const struct rt_array *const inputs[],
                  size_t count) {
    struct rt_array *target = view(program, inputs[0]->shape.rank, inputs[0]->shape.dims[0]);
    if (draw(program, 2) && rt_shape_equal(&target->shape, &inputs[0]->shape))
        rb_apply_into(target, op, inputs, count);
    else
        keep(program, rb_apply(op, inputs, count));
    rt_array_release(target);
}

static void step_activation(struct program *program) {
    apply(program, rt_activation(RT_LINEAR, -1, 1), RT_INPUTS(pick(program)));
}

static void step_arithmetic(struct program *program) {
    struct rt_array *left = pick(program);
    struct rt_array *right = view(program, left->shape.rank, left->shape.dims[0]);
    apply(program, rt_arithmetic(RT_SUBTRACT), RT_INPUTS(left, right));
    rt_array_release(right);
}

static void step_convolution(struct program *program) {
    struct rt_array *image = view(program, 4, 2);
    apply(program, rt_convolution((struct rt_window){0}, 1), RT_INPUTS(image, program->weights));
    rt_array_release(image);
}

static void step_new_weights(struct program *program) {
    rb_apply_into(program->weights, rt_activation(RT_LINEAR, -1, 0), RT_INPUTS(program->weights));
}

static void step_reorder(struct program *program) {
    struct rt_array *image = view(program, 4, 2);
    apply(program, rt_reorder(draw(program, 2) ? RT_NCHW8C : RT_NHWC), RT_INPUTS(image));
    rt_array_release(image);
}

static void step_concat(struct program *program) {
    struct rt_array *top = view(program, 4, 1);
    struct rt_array *bottom = view(program, 4, 1);
    keep(program, rb_apply(rt_concat(0), RT_INPUTS(top, bottom)));
    RB_RELEASE(top, bottom);
}

static void step_graph(struct program *program) {
    struct rt_array *image = view(program, 4, 2);
    keep(program, rb_call(program->graph, RT_INPUTS(image)));
    rt_array_release(image);
}

static void step_view(struct program *program) {
    int rank = draw(program, 2) ? 4 : 2;
    keep(program, view(program, rank, 1 + draw(program, 2)));
}

static void step_read(struct program *program) {
    rb_check(program->next_oracle++, "an array in the middle of the program", pick(program));
}

static void (*const steps[])(struct program *) = {
    step_activation, step_arithmetic, step_convolution, step_new_weights, step_reorder,
    step_concat,     step_graph,      step_view,        step_read,
};

/* Each output adds one channel and subtracts another, so values stay small enough to be exact. */
static struct rt_array *create_weights(struct rt_runtime *runtime) {
    float values[CHANNELS][CHANNELS] = {0};
    for (int output = 0; output < CHANNELS; output++) {
        values[output][(output + 1) % CHANNELS] = 1;
        values[output][(output + 3) % CHANNELS] = -1;
    }
    struct rt_tensor tensor = {.shape = RT_SHAPE(CHANNELS, CHANNELS, 1, 1)};
    struct rt_error error;
    struct rt_array *weights = rt_array_create(runtime, "weights", &tensor, values, &error);
    rb_require(weights, &error);
    return weights;
}

/* relu(convolution(x) + x), of which the last two fuse. */
static struct rt_cached_graph *create_graph(struct rt_runtime *runtime, struct rt_array *weights) {
    struct rt_graph graph = {0};
    rt_node image = rt_graph_input(&graph);
    rt_node kernel = rt_graph_constant(&graph, weights);
    rt_node x =
        rt_graph_add(&graph, rt_convolution((struct rt_window){0}, 1), RT_NODES(image, kernel));
    x = rt_graph_add(&graph, rt_arithmetic(RT_ADD), RT_NODES(x, image));
    return rb_compile(runtime, &graph, rt_graph_add(&graph, rt_relu(), RT_NODES(x)));
}

static struct program create_program(struct rt_runtime *runtime) {
    static const enum rt_layout layouts[SLOTS] = {RT_PLAIN, RT_NCHW8C, RT_NHWC};
    struct program program = {.weights = create_weights(runtime)};
    program.graph = create_graph(runtime, program.weights);
    for (unsigned i = 0; i < SLOTS; i++)
        program.slots[i] =
            rb_input(runtime, "input", RT_SHAPE(2, CHANNELS, SIDE, SIDE), layouts[i], i + 1);
    return program;
}

/* Also releases the program. */
static void run(struct program *program, unsigned seed, struct rb_oracle oracles[STEPS + SLOTS]) {
    program->random = seed;
    program->next_oracle = oracles;
    for (int i = 0; i < STEPS; i++)
        steps[draw(program, RT_COUNT(steps))](program);
    rt_cached_graph_destroy(program->graph);
    rt_array_release(program->weights);
    for (int i = 0; i < SLOTS; i++) {
        rb_check(program->next_oracle++, "an array at the end of the program", program->slots[i]);
        rt_array_release(program->slots[i]);
    }
}

/* There is one thread and nothing to schedule, so it runs as a single step. */
static void run_naively(unsigned seed, struct rb_oracle oracles[STEPS + SLOTS]) {
    rb_opaque_begin("the naive engine", NULL, 0);
    struct rt_runtime *runtime = rt_runtime_create(RT_NAIVE);
    struct program program = create_program(runtime);
    run(&program, seed, oracles);
    rt_runtime_destroy(runtime);
    rb_opaque_end();
}

static void forget(struct rb_oracle oracles[STEPS + SLOTS]) {
    for (int i = 0; i < STEPS + SLOTS; i++) {
        free(oracles[i].values);
        oracles[i].values = NULL;
    }
}

int main(void) {
    struct rb_oracle oracles[STEPS + SLOTS] = {0};
    struct rt_runtime *runtime = rt_runtime_create(WORKERS);
    struct program program = create_program(runtime);
    for (unsigned seed = 0; seed < WARM_UP_PROGRAMS; seed++) {
        run_naively(seed, oracles);
        forget(oracles);
    }
    rb_snapshot();
    unsigned seed = rb_random(UINT32_MAX);
    run_naively(seed, oracles);
    run(&program, seed, oracles);
    rt_runtime_destroy(runtime);
    forget(oracles);
    return EXIT_SUCCESS;
}
