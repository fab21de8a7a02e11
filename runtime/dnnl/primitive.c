/* Makes and runs primitives. Whatever depends on the CPU, such as the size of a scratchpad or the
 * order of packed weights, stays inside opaque regions, so a trace replays on another machine. */
#include "runtime/dnnl/cache.h"
#include "runtime/dnnl/describe.h"

#include <racebench/annotate.h>

#include <dnnl_debug.h>
#include <stdlib.h>

/* A oneDNN primitive and the memory objects that it is run with. */
struct program {
    dnnl_primitive_t primitive;
    int argument_count;
    dnnl_exec_arg_t arguments[RT_MAX_INPUTS + 2]; /* the inputs, the output, a scratchpad */
};

struct rt_primitive {
    const struct rt_kernel *kernel;
    dnnl_stream_t stream;
    struct program compute;
    struct program pack; /* from the caller's weights to those that `compute` owns */
    bool packed;
    uint64_t packed_version;
    /* Declared in place of the real scratchpad, which on some CPUs is empty. */
    uint64_t scratchpad;
};

static const char *const kind_names[] = {
    [RT_KERNEL_REORDER] = "oneDNN reorder",
    [RT_KERNEL_CONVOLUTION] = "oneDNN convolution",
    [RT_KERNEL_INNER_PRODUCT] = "oneDNN inner product",
    [RT_KERNEL_MATMUL] = "oneDNN matmul",
    [RT_KERNEL_POOLING] = "oneDNN pooling",
    [RT_KERNEL_BATCH_NORM] = "oneDNN batch normalization",
    [RT_KERNEL_ELTWISE] = "oneDNN eltwise",
    [RT_KERNEL_SOFTMAX] = "oneDNN softmax",
    [RT_KERNEL_BINARY] = "oneDNN binary",
    [RT_KERNEL_CONCAT] = "oneDNN concat",
    [RT_KERNEL_LAYER_NORM] = "oneDNN layer normalization",
};

/* Ends an opaque region, and turns its status into the runtime's convention. */
static bool end_region(const struct rt_kernel *kernel, dnnl_status_t status,
                       struct rt_error *error) {
    if (status != dnnl_success)
        rt_error_set(error, "%s failed: %s", kind_names[kernel->kind], dnnl_status2str(status));
    rb_opaque_end();
    return status == dnnl_success;
}

static dnnl_status_t add_argument(struct program *program, int number, const rt_md *md,
                                  dnnl_engine_t engine, bool owns_data) {
    dnnl_exec_arg_t *argument = &program->arguments[program->argument_count];
    argument->arg = number;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): oneDNN's own constant */
    void *data = owns_data ? DNNL_MEMORY_ALLOCATE : DNNL_MEMORY_NONE;
    RT_DNNL_TRY(dnnl_memory_create(&argument->memory, md, engine, data));
    program->argument_count++;
    return dnnl_success;
}

/* Adds the last arguments, and makes the primitive. */
static dnnl_status_t complete(struct program *program, const_dnnl_primitive_desc_t descriptor,
                              dnnl_engine_t engine) {
    const rt_md *output = dnnl_primitive_desc_query_md(descriptor, dnnl_query_dst_md, 0);
    const rt_md *scratchpad = dnnl_primitive_desc_query_md(descriptor, dnnl_query_scratchpad_md, 0);
    RT_DNNL_TRY(add_argument(program, DNNL_ARG_DST, output, engine, false));
    if (dnnl_memory_desc_get_size(scratchpad) > 0)
        RT_DNNL_TRY(add_argument(program, DNNL_ARG_SCRATCHPAD, scratchpad, engine, true));
    return dnnl_primitive_create(&program->primitive, descriptor);
}

static dnnl_status_t build_pack(struct program *pack, const struct rt_request *request,
                                const rt_md *packed) {
    dnnl_engine_t engine = request->engine;
    rt_md *plain = NULL;
    dnnl_primitive_desc_t descriptor = NULL;
    dnnl_primitive_attr_t attributes = NULL;
    dnnl_status_t status = rt_describe_plain_weights(&plain, request->kernel);
    if (status == dnnl_success)
        status = rt_create_bare_attributes(&attributes);
    if (status == dnnl_success)
        status = dnnl_reorder_primitive_desc_create(&descriptor, plain, engine, packed, engine,
                                                    attributes);
    if (status == dnnl_success)
        status = add_argument(pack, DNNL_ARG_SRC, plain, engine, false);
    if (status == dnnl_success)
        status = complete(pack, descriptor, engine);
    dnnl_primitive_desc_destroy(descriptor);
    dnnl_primitive_attr_destroy(attributes);
    rt_api_destroy_md(plain);
    return status;
}

static dnnl_status_t build_programs(struct rt_primitive *primitive,
                                    const struct rt_request *request,
                                    const_dnnl_primitive_desc_t descriptor) {
    const struct rt_kernel *kernel = request->kernel;
    for (int i = 0; i < kernel->input_count; i++) {
        const rt_md *md = request->inputs[i];
        bool packed = rt_kernel_packs_input(kernel, i);
        if (packed) {
            md = dnnl_primitive_desc_query_md(descriptor, dnnl_query_weights_md, 0);
            RT_DNNL_TRY(build_pack(&primitive->pack, request, md));
        }
        RT_DNNL_TRY(add_argument(&primitive->compute, rt_argument_number(kernel, i), md,
                                 request->engine, packed));
    }
    RT_DNNL_TRY(complete(&primitive->compute, descriptor, request->engine));
    return dnnl_stream_create(&primitive->stream, request->engine, dnnl_stream_default_flags);
}

static dnnl_status_t build(struct rt_primitive *primitive, dnnl_engine_t engine) {
    struct rt_request request;
    dnnl_primitive_desc_t descriptor = NULL;
    dnnl_status_t status = rt_request_open(&request, primitive->kernel, engine);
    if (status == dnnl_success)
        status = rt_request_describe(&request, &descriptor);
    if (status == dnnl_success)
        status = build_programs(primitive, &request, descriptor);
    dnnl_primitive_desc_destroy(descriptor);
    rt_request_close(&request);
    return status;
}

struct rt_primitive *rt_primitive_create(const struct rt_kernel *kernel, struct rt_error *error) {
    dnnl_engine_t engine = rt_dnnl_engine();
    struct rt_primitive *primitive = rt_allocate(1, sizeof *primitive);
    primitive->kernel = kernel;
    rb_name_buffer(&primitive->scratchpad, sizeof primitive->scratchpad, "primitive's scratchpad");
    rb_opaque_begin("dnnl_primitive_create", NULL, 0);
    if (end_region(kernel, build(primitive, engine), error))
        return primitive;
    rt_primitive_destroy(primitive);
    return NULL;
}

static void destroy_program(const struct program *program) {
    for (int i = 0; i < program->argument_count; i++)
        dnnl_memory_destroy(program->arguments[i].memory);
    dnnl_primitive_destroy(program->primitive);
}

void rt_primitive_destroy(struct rt_primitive *primitive) {
    rb_opaque_begin("dnnl_primitive_destroy", NULL, 0);
    destroy_program(&primitive->compute);
    destroy_program(&primitive->pack);
    dnnl_stream_destroy(primitive->stream);
    rb_opaque_end();
    free(primitive);
}

static dnnl_status_t bind(const struct program *program, int argument, const void *data) {
    return dnnl_memory_set_data_handle(program->arguments[argument].memory, (void *)data);
}

static dnnl_status_t execute(const struct program *program, dnnl_stream_t stream) {
    RT_DNNL_TRY(dnnl_primitive_execute(program->primitive, stream, program->argument_count,
                                       program->arguments));
    return dnnl_stream_wait(stream);
}

static dnnl_status_t pack(const struct rt_primitive *primitive, const void *weights) {
    void *packed = NULL;
    RT_DNNL_TRY(dnnl_memory_get_data_handle(primitive->compute.arguments[RT_WEIGHTS_INPUT].memory,
                                            &packed));
    RT_DNNL_TRY(bind(&primitive->pack, 0, weights));
    RT_DNNL_TRY(bind(&primitive->pack, 1, packed));
    return execute(&primitive->pack, primitive->stream);
}

static bool update_weights(struct rt_primitive *primitive, uint64_t version, const void *weights,
                           struct rt_error *error) {
    if (primitive->packed && primitive->packed_version == version)
        return true;
    const struct rt_kernel *kernel = primitive->kernel;
    struct rb_range range = {weights, rt_tensor_bytes(&kernel->inputs[RT_WEIGHTS_INPUT]), false};
    rb_opaque_begin("oneDNN reorder of weights", &range, 1);
    primitive->packed = end_region(kernel, pack(primitive, weights), error);
    primitive->packed_version = version;
    return primitive->packed;
}

static dnnl_status_t bind_buffers(const struct rt_primitive *primitive, const void *const inputs[],
                                  void *output) {
    const struct rt_kernel *kernel = primitive->kernel;
    for (int i = 0; i < kernel->input_count; i++)
        if (!rt_kernel_packs_input(kernel, i))
            RT_DNNL_TRY(bind(&primitive->compute, i, inputs[i]));
    return bind(&primitive->compute, kernel->input_count, output);
}

bool rt_primitive_run(struct rt_primitive *primitive, uint64_t weights_version,
                      const void *const inputs[], void *output, struct rt_error *error) {
    const struct rt_kernel *kernel = primitive->kernel;
    if (rt_kernel_packs_weights(kernel) &&
        !update_weights(primitive, weights_version, inputs[RT_WEIGHTS_INPUT], error))
        return false;

    rt_dnnl_engine(); /* for its effect on this thread, which may not be the primitive's maker */
    rb_opaque_begin("dnnl_memory_set_data_handle", NULL, 0);
    if (!end_region(kernel, bind_buffers(primitive, inputs, output), error))
        return false;

    struct rb_range ranges[RT_MAX_INPUTS + 2];
    size_t count = 0;
    for (int i = 0; i < kernel->input_count; i++)
        if (!rt_kernel_packs_input(kernel, i))
            ranges[count++] =
                (struct rb_range){inputs[i], rt_tensor_bytes(&kernel->inputs[i]), false};
    ranges[count++] = (struct rb_range){output, rt_tensor_bytes(&kernel->output), true};
    ranges[count++] = (struct rb_range){&primitive->scratchpad, sizeof primitive->scratchpad, true};
    rb_opaque_begin(kind_names[kernel->kind], ranges, count);
    return end_region(kernel, execute(&primitive->compute, primitive->stream), error);
}
