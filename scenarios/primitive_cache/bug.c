/* Replaces runtime/ops/weights_key.c. Says nothing of the weights, so the cache goes by shapes and
 * types alone. Nothing races: what matters is which worker gets which operation.
 *
 *   worker 1
 *   convolves the first group, and keeps its weights packed
 *   convolves the second group with the first group's weights
 */
#include "runtime/ops/operator.h"

void rt_weights_key_of(const struct rt_array *weights, struct rt_weights_key *key) {
    (void)weights;
    *key = (struct rt_weights_key){0};
}
