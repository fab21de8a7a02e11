#include "runtime/dnnl/kernel.h"
#include "runtime/dnnl/cache.h"
#include "runtime/dnnl/describe.h"

#include <racebench/annotate.h>

#include <string.h>

/* Every layout keeps runs of channels together: one channel, a block of them, or all. */
static size_t run_length(const struct rt_tensor *tensor) {
    return tensor->layout == RT_NHWC ? (size_t)tensor->shape.dims[1]
                                     : rt_channel_block(tensor->layout);
}

static size_t place_of(const struct rt_tensor *tensor, size_t image, size_t channel, size_t pixel) {
    const int *dims = tensor->shape.dims;
    size_t run = run_length(tensor);
    size_t runs = ((size_t)dims[1] + run - 1) / run;
    return ((image * runs + channel / run) * dims[2] * dims[3] + pixel) * run + channel % run;
}

/* Some of oneDNN's reorders pass each value through a float, which cannot hold every s32. */
static void reorder_s32(const struct rt_tensor *from, const int32_t *source,
                        const struct rt_tensor *to, int32_t *destination) {
    if (from->layout == to->layout) {
        memcpy(destination, source, rt_tensor_bytes(to));
        return;
    }
    const int *dims = from->shape.dims;
    memset(destination, 0, rt_tensor_bytes(to));
    for (size_t image = 0; image < (size_t)dims[0]; image++)
        for (size_t channel = 0; channel < (size_t)dims[1]; channel++)
            for (size_t pixel = 0; pixel < (size_t)dims[2] * dims[3]; pixel++)
                destination[place_of(to, image, channel, pixel)] =
                    source[place_of(from, image, channel, pixel)];
}

bool rt_kernel_run(const struct rt_kernel *kernel, const struct rt_weights_key *weights,
                   const void *const inputs[], void *output, struct rt_error *error) {
    if (kernel->kind == RT_KERNEL_REORDER && kernel->output.dtype == RT_S32 &&
        kernel->inputs[0].dtype == RT_S32) {
        reorder_s32(&kernel->inputs[0], inputs[0], &kernel->output, output);
        return true;
    }
    rt_dnnl_use_helpers(kernel->helpers);
    struct rt_primitive *primitive = rt_primitive_for(kernel, weights, error);
    return primitive && rt_primitive_run(primitive, weights->version, inputs, output, error);
}

bool rt_kernel_reorder(const struct rt_tensor *from, const void *source, const struct rt_tensor *to,
                       void *destination, struct rt_error *error) {
    if (from->layout == to->layout && from->dtype == to->dtype) {
        memcpy(destination, source, rt_tensor_bytes(from));
        return true;
    }
    static const struct rt_weights_key no_weights;
    struct rt_kernel kernel = {
        .kind = RT_KERNEL_REORDER, .input_count = 1, .inputs = {*from}, .output = *to};
    return rt_kernel_run(&kernel, &no_weights, &source, destination, error);
}

static enum rt_layout name_layout(const rt_md *md, struct rt_tensor tensor) {
    bool found = false;
    for (int layout = RT_PLAIN; layout <= RT_NCHW16C && !found; layout++) {
        tensor.layout = (enum rt_layout)layout;
        rt_md *candidate = NULL;
        found = rt_describe_tensor(&candidate, tensor) == dnnl_success &&
                dnnl_memory_desc_equal(candidate, md);
        rt_api_destroy_md(candidate);
    }
    return found ? tensor.layout : RT_PLAIN;
}

/* A concat leaves its output open by having none. */
static dnnl_status_t leave_layouts_open(struct rt_request *request) {
    rt_api_destroy_md(request->output);
    request->output = NULL;
    if (request->kernel->kind == RT_KERNEL_CONCAT)
        return dnnl_success;
    rt_api_destroy_md(request->inputs[0]);
    request->inputs[0] = NULL;
    RT_DNNL_TRY(rt_describe_any_layout(&request->inputs[0], request->kernel->inputs[0]));
    return rt_describe_any_layout(&request->output, request->kernel->output);
}

/* `name` is that of the opaque region. */
static enum rt_layout choice_for(const struct rt_kernel *kernel, const char *name) {
    dnnl_engine_t engine = rt_dnnl_engine();
    enum rt_layout choice = RT_PLAIN;
    rb_opaque_begin(name, NULL, 0);
    struct rt_request request;
    dnnl_primitive_desc_t descriptor = NULL;
    if (rt_request_open(&request, kernel, engine) == dnnl_success &&
        leave_layouts_open(&request) == dnnl_success &&
        rt_request_describe(&request, &descriptor) == dnnl_success)
        choice = name_layout(dnnl_primitive_desc_query_md(descriptor, dnnl_query_dst_md, 0),
                             kernel->output);
    dnnl_primitive_desc_destroy(descriptor);
    rt_request_close(&request);
    rb_opaque_end();
    return choice;
}

enum rt_layout rt_kernel_concat_choice(const struct rt_kernel *kernel) {
    return choice_for(kernel, "dnnl_concat_primitive_desc_create");
}

enum rt_layout rt_kernel_fastest_layout(void) {
    struct rt_kernel typical = {
        .kind = RT_KERNEL_CONVOLUTION,
        .input_count = 2,
        .params = {.window = {{3, 3}, {1, 1}, {1, 1}, .dilation = {1, 1}}, .groups = 1},
        .inputs = {{.shape = RT_SHAPE(1, 128, 28, 28)}, {.shape = RT_SHAPE(128, 128, 3, 3)}},
        .output = {.shape = RT_SHAPE(1, 128, 28, 28)}};
    return choice_for(&typical, "dnnl_convolution_forward_primitive_desc_create");
}

bool rt_may_see_only_padding(const struct rt_kernel *kernel) {
    const struct rt_window *window = &kernel->params.window;
    for (int axis = 0; axis < 2; axis++) {
        int reach = (window->size[axis] - 1) * window->dilation[axis],
            padding = window->padding[axis];
        if (padding > reach || padding + window->extra_padding[axis] > reach ||
            (reach > 0 && window->dilation[axis] > kernel->inputs[0].shape.dims[2 + axis]))
            return true;
    }
    return false;
}
