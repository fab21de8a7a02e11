/* The guards themselves, against a real kernel that is given too little. */
#include "runtime/dnnl/describe.h"
#include "runtime/ndarray/pool.h"
#include "tests/runtime/support.h"

#include <criterion/redirect.h>
#include <signal.h>

TestSuite(guards, .init = cr_redirect_stderr);

enum { LENGTH = 35 };

static struct rt_kernel relu_of(int inputs, int outputs) {
    return (struct rt_kernel){.kind = RT_KERNEL_ELTWISE,
                              .input_count = 1,
                              .inputs = {{.shape = RT_SHAPE(inputs)}},
                              .output.shape = RT_SHAPE(outputs)};
}

/* Executes a primitive of LENGTH values on memory objects of these lengths. */
static void execute_relu(int inputs, int outputs) {
    static float input[LENGTH];
    static float output[LENGTH];
    static dnnl_primitive_desc_t descriptor;
    static dnnl_primitive_t primitive;
    static dnnl_stream_t stream;
    static dnnl_exec_arg_t arguments[] = {{.arg = DNNL_ARG_SRC}, {.arg = DNNL_ARG_DST}};
    dnnl_engine_t engine = rt_dnnl_engine();
    struct rt_kernel kernels[] = {relu_of(LENGTH, LENGTH), relu_of(inputs, outputs)};
    struct rt_request whole;
    struct rt_request given;
    cr_assert_eq(rt_request_open(&whole, &kernels[0], engine), dnnl_success);
    cr_assert_eq(rt_request_open(&given, &kernels[1], engine), dnnl_success);
    cr_assert_not(rt_request_describe(&whole, &descriptor) ||
                  dnnl_primitive_create(&primitive, descriptor) ||
                  dnnl_stream_create(&stream, engine, dnnl_stream_default_flags) ||
                  dnnl_memory_create(&arguments[0].memory, given.inputs[0], engine, input) ||
                  dnnl_memory_create(&arguments[1].memory, given.output, engine, output) ||
                  dnnl_primitive_execute(primitive, stream, 2, arguments));
    rt_request_close(&given);
    rt_request_close(&whole);
}

Test(guards, a_kernel_within_its_buffers_passes) {
    execute_relu(LENGTH, LENGTH);
}

Test(guards, one_value_read_past_the_end_is_caught, .signal = SIGSEGV) {
    execute_relu(LENGTH - 1, LENGTH);
}

Test(guards, one_value_written_past_the_end_is_caught, .signal = SIGSEGV) {
    execute_relu(LENGTH, LENGTH - 1);
}

Test(guards, a_block_that_is_smaller_than_the_kernels_output_is_caught, .signal = SIGABRT) {
    static const float input[LENGTH];
    struct rt_kernel kernel = relu_of(LENGTH, LENGTH);
    struct rt_pool *pool = rt_pool_create();
    struct rt_block *block = rt_pool_take(pool, sizeof input - 1, "too small", &error);
    must(rt_kernel_run(&kernel, &(struct rt_weights_key){0}, (const void *[]){input}, block->data,
                       &error));
    rt_pool_give(pool, block);
}
