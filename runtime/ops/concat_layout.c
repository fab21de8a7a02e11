/* oneDNN likes to give a concat the blocked layout of an input, even if that pads the channels.
 * The output's buffer has no room for padding, so in that case the output is plain. */
#include "runtime/ops/operator.h"

enum rt_layout rt_concat_layout(const struct rt_kernel *kernel) {
    return rt_layout_unless_padded(rt_kernel_concat_choice(kernel), &kernel->output.shape);
}
