#include "runtime/dnnl/cache.h"

#include <string.h>

bool rt_kernel_run(const struct rt_kernel *kernel, const struct rt_weights_key *weights,
                   const void *const inputs[], void *output, struct rt_error *error) {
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
