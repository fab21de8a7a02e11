#include "tests/runtime/support.h"

#include "runtime/ndarray/chunk.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct rt_runtime *runtime;
struct rt_error error;

struct belongings {
    void **items;
    size_t count;
};

static struct belongings arrays, allocations;

static void *remember(struct belongings *list, void *item) {
    list->items = rt_reallocate(list->items, list->count + 1, sizeof item);
    return list->items[list->count++] = item;
}

static void soil_pool(void) {
    enum { BLOCKS = 64, LARGEST = 1 << 16 };
    for (size_t size = 64; size <= LARGEST; size *= 2) {
        struct rt_block *blocks[BLOCKS];
        for (int i = 0; i < BLOCKS; i++) {
            blocks[i] = rt_pool_take(runtime->pool, size, "NaNs", &error);
            memset(blocks[i]->data, 0xff, size);
        }
        for (int i = 0; i < BLOCKS; i++)
            rt_pool_give(runtime->pool, blocks[i]);
    }
}

void start_runtime_with(struct rt_options options) {
    runtime = rt_runtime_create_with(options);
    soil_pool();
}

void start_runtime(void) {
    start_runtime_with((struct rt_options){.workers = 2});
}

void stop_runtime(void) {
    for (size_t i = 0; i < arrays.count; i++)
        rt_array_release(arrays.items[i]);
    rt_runtime_destroy(runtime);
    for (size_t i = 0; i < allocations.count; i++)
        free(allocations.items[i]);
}

void must(bool succeeded) {
    if (!succeeded)
        cr_assert_fail("%s", error.message);
}

void must_fail(bool succeeded, const char *message) {
    cr_assert_not(succeeded, "no error, instead of: %s", message);
    cr_expect_str_eq(error.message, message);
}

int draw(int low, int high) {
    static unsigned short state[3];
    if (state[2] == 0 && state[1] == 0 && state[0] == 0) {
        const char *seed = getenv("RUNTIME_TEST_SEED");
        state[2] = seed ? (unsigned short)strtoul(seed, NULL, 10) : 1;
    }
    return low + (int)(nrand48(state) % (high - low + 1));
}

int draw_channels(void) {
    static const int counts[] = {1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 24, 32, 33};
    return counts[draw(0, RT_COUNT(counts) - 1)];
}

struct rt_shape draw_shape(int min_rank) {
    struct rt_shape shape = {.rank = draw(0, 1) ? 4 : draw(min_rank, RT_MAX_RANK)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axis == 1 || shape.rank == 1 ? draw_channels() : draw(1, 4);
    return shape;
}

struct rt_shape draw_broadcastable(struct rt_shape shape) {
    if (draw(0, 1))
        return shape;
    struct rt_shape narrow = {.rank = draw(0, 1) ? shape.rank : draw(1, shape.rank)};
    for (int axis = 0; axis < narrow.rank; axis++)
        narrow.dims[axis] = draw(0, 1) ? 1 : shape.dims[shape.rank - narrow.rank + axis];
    return narrow;
}

enum rt_layout draw_layout(const struct rt_shape *shape) {
    return shape->rank == 4 ? (enum rt_layout)draw(RT_PLAIN, RT_NCHW16C) : RT_PLAIN;
}

struct values zeros(struct rt_shape shape) {
    return (struct values){
        shape, remember(&allocations, rt_allocate(rt_shape_elements(&shape), sizeof(double)))};
}

struct values draw_values(struct rt_shape shape, int low, int high) {
    struct values values = zeros(shape);
    for (size_t i = 0, count = rt_shape_elements(&shape); i < count; i++)
        values.at[i] = draw(low, high);
    return values;
}

struct rt_array *owned(struct rt_array *array) {
    must(array);
    return remember(&arrays, array);
}

static void store(void *data, enum rt_dtype dtype, size_t index, double value) {
    if (dtype == RT_F32)
        ((float *)data)[index] = (float)value;
    else if (dtype == RT_S64)
        ((int64_t *)data)[index] = (int64_t)value;
    else if (dtype == RT_S32)
        ((int32_t *)data)[index] = (int32_t)value;
    else
        ((uint8_t *)data)[index] = (uint8_t)(int)value;
}

static double load(const void *data, enum rt_dtype dtype, size_t index) {
    if (dtype == RT_F32)
        return ((const float *)data)[index];
    if (dtype == RT_S64)
        return (double)((const int64_t *)data)[index];
    if (dtype == RT_S32)
        return ((const int32_t *)data)[index];
    return dtype == RT_S8 ? ((const int8_t *)data)[index] : ((const uint8_t *)data)[index];
}

struct rt_array *upload_as(struct values values, enum rt_dtype dtype, enum rt_layout layout) {
    size_t count = rt_shape_elements(&values.shape);
    void *data = remember(&allocations, rt_allocate(count, rt_dtype_size(dtype)));
    for (size_t i = 0; i < count; i++)
        store(data, dtype, i, values.at[i]);
    struct rt_tensor tensor = {values.shape, dtype, layout};
    return owned(rt_array_create(runtime, "input", &tensor, data, &error));
}

struct rt_array *upload(struct values values) {
    return upload_as(values, RT_F32, draw_layout(&values.shape));
}

struct rt_array *blank(struct rt_shape shape, enum rt_dtype dtype) {
    struct rt_tensor tensor = {shape, dtype, RT_PLAIN};
    return owned(rt_array_create(runtime, "blank", &tensor, NULL, &error));
}

struct rt_array *apply(struct rt_op op, const struct rt_array *const inputs[], size_t count) {
    return owned(rt_apply(op, inputs, count, &error));
}

static pthread_barrier_t gate;

static bool wait_at_gate(void *argument, struct rt_error *failure) {
    (void)argument, (void)failure;
    pthread_barrier_wait(&gate);
    return true;
}

void close_gate(const struct rt_array *array) {
    pthread_barrier_init(&gate, NULL, 2);
    rt_chunk_push_update(array->chunk, wait_at_gate, NULL, 0);
}

void open_gate(void) {
    pthread_barrier_wait(&gate);
}

struct values download(const struct rt_array *array) {
    void *data = remember(&allocations, rt_allocate(rt_array_bytes(array), 1));
    must(rt_array_read(array, data, rt_array_bytes(array), &error));
    struct values values = zeros(array->shape);
    for (size_t i = 0, count = rt_shape_elements(&array->shape); i < count; i++)
        values.at[i] = load(data, array->dtype, i);
    return values;
}

struct rt_array_state state_of(const struct rt_array *array) {
    struct rt_array_state state;
    must(rt_array_inspect(array, &state, &error));
    return state;
}

void expect_values(const struct rt_array *actual, struct values expected, double tolerance) {
    cr_assert(rt_shape_equal(&actual->shape, &expected.shape), "the shape is %s, not %s",
              RT_SHAPE_TEXT(&actual->shape), RT_SHAPE_TEXT(&expected.shape));
    struct values got = download(actual);
    for (size_t i = 0, count = rt_shape_elements(&got.shape); i < count; i++)
        if (!(fabs(got.at[i] - expected.at[i]) <= tolerance * fmax(1, fabs(expected.at[i]))))
            cr_assert_fail("value %zu of shape %s is %.10g, not %.10g", i,
                           RT_SHAPE_TEXT(&got.shape), got.at[i], expected.at[i]);
}
