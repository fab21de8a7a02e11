#include "runtime/dnnl/cache.h"
#include "tests/runtime/reference.h"

RUNTIME_SUITE(cache);

/* Each owner is a distinct entry, and all share one generated kernel. */
static struct rt_primitive *get(struct rt_cache *cache, uint64_t owner) {
    struct rt_kernel kernel = {.kind = RT_KERNEL_ELTWISE,
                               .input_count = 1,
                               .inputs = {{.shape = RT_SHAPE(4)}},
                               .output.shape = RT_SHAPE(4)};
    struct rt_primitive *primitive =
        rt_cache_get(cache, &kernel, &(struct rt_weights_key){.owner = owner}, &error);
    must(primitive);
    return primitive;
}

Test(cache, it_is_bounded_and_keeps_what_is_in_use) {
    struct rt_cache cache = {0};
    struct rt_primitive *favourite = get(&cache, 0);
    for (uint64_t owner = 1; owner < 2 * RT_CACHE_PRIMITIVES; owner++) {
        cr_assert_neq(get(&cache, owner), favourite);
        cr_assert_eq(get(&cache, 0), favourite);
        cr_assert_eq(cache.count, owner < RT_CACHE_PRIMITIVES ? owner + 1 : RT_CACHE_PRIMITIVES);
    }
    rt_cache_clear(&cache);
    cr_expect_eq(cache.count, 0);
}

Test(cache, a_kernel_that_onednn_refuses_is_an_error_and_is_not_kept) {
    struct rt_cache cache = {0};
    struct rt_kernel kernel = {.kind = RT_KERNEL_REORDER,
                               .input_count = 1,
                               .inputs = {{.shape = RT_SHAPE(4)}},
                               .output.shape = RT_SHAPE(5)};
    must_fail(rt_cache_get(&cache, &kernel, &(struct rt_weights_key){0}, &error),
              "oneDNN reorder failed: invalid_arguments");
    cr_expect_eq(cache.count, 0);
}

/* On the naive engine, every operation meets the same cache. */
static void start_naive(void) {
    runtime = rt_runtime_create(RT_NAIVE);
}

static void expect_product(const struct rt_array *weights, double expected) {
    struct rt_array *data = upload((struct values){RT_SHAPE(1, 1), (double[]){10}});
    cr_expect_eq(download(apply(rt_fully_connected(), RT_INPUTS(data, weights))).at[0], expected);
}

static struct rt_array *create_weights(float first, float second) {
    struct rt_tensor tensor = {.shape = RT_SHAPE(2, 1)};
    return rt_array_create(runtime, "weights", &tensor, (float[]){first, second}, &error);
}

TestSuite(packed_weights, .init = start_naive, .fini = stop_runtime);

Test(packed_weights, slices_of_one_array_are_told_apart) {
    struct rt_array *weights = owned(create_weights(2, 3));
    expect_product(owned(rt_array_slice(weights, 0, 1, &error)), 20);
    expect_product(owned(rt_array_slice(weights, 1, 2, &error)), 30);
}

Test(packed_weights, an_update_in_place_is_seen) {
    struct rt_array *weights = owned(create_weights(2, 0));
    expect_product(weights, 20);
    must(rt_apply_into(weights, rt_activation(RT_SQUARE, 0, 0), RT_INPUTS(weights), &error));
    expect_product(weights, 40);
}

Test(packed_weights, new_weights_at_an_old_address_are_seen) {
    struct rt_array *weights = create_weights(2, 0);
    expect_product(weights, 20);
    rt_array_release(weights);
    expect_product(owned(create_weights(5, 0)), 50);
}
