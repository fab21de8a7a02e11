/* Replaces runtime/ops/weights_key.c. Knows the weights by their address, which tells the groups
 * apart but stays the same when the weights change.
 *
 *   worker 1                                     any worker
 *   convolves the first group, and keeps
 *   its weights packed
 *                                                updates those weights in place
 *   convolves it again with the old weights
 */
#include "runtime/ndarray/chunk.h"
#include "runtime/ops/operator.h"

void rt_weights_key_of(const struct rt_array *weights, struct rt_weights_key *key) {
    const struct rt_chunk *chunk = weights->chunk;
    *key = (struct rt_weights_key){.owner = (uintptr_t)chunk->block->data + weights->offset};
}
