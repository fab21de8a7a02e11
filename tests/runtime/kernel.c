/* The rule that keeps blocked layouts from oneDNN's binary primitive, at the runtime's one door to
 * oneDNN. The operators' tests can show a breach only on a CPU where it does harm; these show it on
 * any. */
#include "runtime/dnnl/describe.h"
#include "tests/runtime/support.h"

RUNTIME_SUITE(kernel);

static const enum rt_layout blocked_layouts[] = {RT_NCHW8C, RT_NCHW16C};

/* relu(left + right) */
static struct rt_kernel fused_sum(struct rt_tensor left, struct rt_tensor right) {
    return (struct rt_kernel){.kind = RT_KERNEL_BINARY,
                              .params.function.algorithm = RT_ADD,
                              .input_count = 2,
                              .inputs = {left, right},
                              .post_op_count = 1,
                              .post_ops = {{.algorithm = RT_RELU}},
                              .output = left};
}

static void expect_refusal(struct rt_tensor left, struct rt_tensor right) {
    struct rt_kernel kernel = fused_sum(left, right);
    struct rt_shape room = RT_SHAPE((int)rt_tensor_bytes(&left));
    const void *inputs[] = {zeros(room).at, zeros(room).at};
    must_fail(rt_kernel_run(&kernel, &(struct rt_weights_key){0}, inputs, zeros(room).at, &error),
              "oneDNN binary failed: unimplemented");
}

Test(kernel, a_binary_kernel_describes_blocks_to_onednn_as_plain_data) {
    for (size_t i = 0; i < RT_COUNT(blocked_layouts); i++) {
        struct rt_tensor plain = {RT_SHAPE(2, 48, 3, 3), RT_F32, RT_PLAIN};
        struct rt_tensor blocked = {plain.shape, RT_F32, blocked_layouts[i]};
        struct rt_kernel kernels[] = {fused_sum(plain, plain), fused_sum(blocked, blocked)};
        struct rt_request requests[2];
        for (int k = 0; k < 2; k++)
            cr_assert_eq(rt_request_open(&requests[k], &kernels[k], rt_dnnl_engine()),
                         dnnl_success);
        cr_expect(dnnl_memory_desc_equal(requests[0].inputs[0], requests[1].inputs[0]));
        cr_expect(dnnl_memory_desc_equal(requests[0].inputs[1], requests[1].inputs[1]));
        cr_expect(dnnl_memory_desc_equal(requests[0].output, requests[1].output));
        rt_request_close(&requests[0]);
        rt_request_close(&requests[1]);
    }
}

/* With these shapes oneDNN 2.6.3 overruns nChw16c under AVX2, and nChw8c under AVX-512. */
Test(kernel, a_binary_kernel_on_padded_blocks_is_refused) {
    const struct rt_shape shapes[] = {RT_SHAPE(2, 5, 3, 3), RT_SHAPE(1, 20, 2, 2)};
    for (size_t i = RT_COUNT(blocked_layouts); i-- > 0;)
        for (size_t k = 0; k < RT_COUNT(shapes); k++) {
            struct rt_tensor padded = {shapes[k], RT_F32, blocked_layouts[i]};
            expect_refusal(padded, padded);
        }
}

Test(kernel, a_binary_kernel_whose_operand_is_in_another_order_than_its_blocks_is_refused) {
    struct rt_tensor blocked = {RT_SHAPE(1, 16, 2, 2), RT_F32, RT_NCHW8C};
    struct rt_tensor plain = {blocked.shape, RT_F32, RT_PLAIN};
    expect_refusal(blocked, (struct rt_tensor){RT_SHAPE(1, 16, 1, 1), RT_F32, RT_PLAIN});
    expect_refusal(blocked, (struct rt_tensor){blocked.shape, RT_F32, RT_NCHW16C});
    expect_refusal(blocked, plain);
    expect_refusal(plain, blocked);
}
