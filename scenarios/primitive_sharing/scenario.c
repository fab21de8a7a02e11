/* One layer is applied to several images. The operations share nothing but the weights, which they
 * only read, so the workers run them together. */
#include "scenarios/support/support.h"

/* Enough images for real threads to overlap now and then on a busy machine, as TSan needs. */
enum { IMAGES = 6 };

static struct rt_array *weights, *images[IMAGES], *outputs[IMAGES];

static void prepare(struct rt_runtime *runtime) {
    weights = rb_input(runtime, "weights", RT_SHAPE(8, 8, 1, 1), RT_PLAIN, 1);
    for (unsigned i = 0; i < IMAGES; i++) {
        images[i] = rb_input(runtime, "image", RT_SHAPE(1, 8, 2, 2), RT_NCHW8C, 2 + i);
        /* Filled, so that an output which no kernel writes holds the same numbers on any CPU. */
        outputs[i] = rb_input(runtime, "output", RT_SHAPE(1, 8, 2, 2), RT_PLAIN, 0);
    }
}

static void run(void) {
    static struct rb_oracle oracles[IMAGES];
    struct rt_op convolution = rt_convolution((struct rt_window){0}, 1);
    for (int i = 0; i < IMAGES; i++)
        rb_apply_into(outputs[i], convolution, RT_INPUTS(images[i], weights));
    for (int i = 0; i < IMAGES; i++)
        rb_check(&oracles[i], "convolved image", outputs[i]);
    rb_release(images, IMAGES);
    rb_release(outputs, IMAGES);
    rt_array_release(weights);
}

int main(void) {
    return rb_scenario_main((struct rb_scenario){.workers = 2, .prepare = prepare, .run = run});
}
