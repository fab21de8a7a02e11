/* Three branches of a network read one blocked feature map. Two need it plain; the convolution
 * takes it as it is. Then its buffer goes to the next layer's output, as under a memory plan. */
#include "scenarios/support/support.h"

static struct rt_array *features, *flat, *mask, *weights, *next_layer;

static void prepare(struct rt_runtime *runtime) {
    features = rb_input(runtime, "features", RT_SHAPE(1, 16, 2, 2), RT_NCHW8C, 1);
    mask = rb_input(runtime, "mask", RT_SHAPE(1, 16, 2, 2), RT_PLAIN, 2);
    weights = rb_input(runtime, "weights", RT_SHAPE(8, 16, 1, 1), RT_PLAIN, 3);

    struct rt_error error;
    flat = rt_array_reshape(features, RT_SHAPE(1, 64), &error);
    rb_require(flat, &error);
    next_layer =
        rt_array_reuse(features, &(struct rt_tensor){.shape = RT_SHAPE(1, 8, 2, 1)}, &error);
    rb_require(next_layer, &error);
}

static void run(void) {
    struct rt_array *convolved = rb_apply(rt_convolution((struct rt_window){.stride = {1, 2}}, 1),
                                          RT_INPUTS(features, weights));
    struct rt_array *rectified = rb_apply(rt_relu(), RT_INPUTS(flat));
    struct rt_array *masked = rb_apply(rt_arithmetic(RT_MULTIPLY), RT_INPUTS(mask, features));
    rb_apply_into(next_layer, rt_relu(), RT_INPUTS(convolved));

    static struct rb_oracle oracles[3];
    rb_check(&oracles[0], "next layer", next_layer);
    rb_check(&oracles[1], "masked features", masked);
    rb_check(&oracles[2], "relu of the flattened features", rectified);
}

int main(void) {
    return rb_scenario_main(
        (struct rb_scenario){.workers = 2, .prepare = prepare, .run = run, .skips_shutdown = true});
}
