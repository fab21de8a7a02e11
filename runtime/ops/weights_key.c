/* Tells the primitive cache which weights a primitive has packed. The id outlasts the address,
 * which the pool hands out again; the offset tells slices apart; the version follows updates. */
#include "runtime/ndarray/chunk.h"
#include "runtime/ops/operator.h"

void rt_weights_key_of(const struct rt_array *weights, struct rt_weights_key *key) {
    const struct rt_chunk *chunk = weights->chunk;
    *key = (struct rt_weights_key){
        .owner = chunk->id, .offset = weights->offset, .version = rt_var_version(chunk->var)};
}
