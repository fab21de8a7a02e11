/* The runtime's whole view of oneDNN: describe a kernel, then run it on some buffers.
 *
 * Callers name every layout themselves, so nothing outside this folder depends on the CPU or on the
 * version of oneDNN. Kernels run in the calling thread, which may be any. */
#ifndef RUNTIME_DNNL_KERNEL_H
#define RUNTIME_DNNL_KERNEL_H

#include "runtime/dnnl/signature.h"

/* Runs the kernel. `output` overlaps no input. */
bool rt_kernel_run(const struct rt_kernel *kernel, const struct rt_weights_key *weights,
                   const void *const inputs[], void *output, struct rt_error *error);

/* Copies between two tensors of one shape, converting the layout and the element type. */
bool rt_kernel_reorder(const struct rt_tensor *from, const void *source, const struct rt_tensor *to,
                       void *destination, struct rt_error *error);

/* The layout that oneDNN gives a concat's output when left to choose, or plain if the runtime has
 * no name for it. The choice follows from the inputs' layouts, not from the CPU. */
enum rt_layout rt_kernel_concat_choice(const struct rt_kernel *kernel);

/* The one that it gives a typical convolution on this CPU, likewise. */
enum rt_layout rt_kernel_fastest_layout(void);

/* Whether some window of a convolution may miss the image, which oneDNN gets wrong in two ways. */
bool rt_may_see_only_padding(const struct rt_kernel *kernel);

#endif
