/* Only seq_cst keeps a load from passing an earlier store to another object. */
#include "runtime/engine/doorbell.h"

bool rt_ring_finds_sleeper(struct rt_doorbell *bell) {
    atomic_fetch_add_explicit(&bell->rings, 1, memory_order_seq_cst);
    return atomic_load_explicit(&bell->sleepers, memory_order_seq_cst) > 0;
}

bool rt_sleeper_finds_ring(struct rt_doorbell *bell) {
    atomic_fetch_add_explicit(&bell->sleepers, 1, memory_order_seq_cst);
    return atomic_load_explicit(&bell->rings, memory_order_seq_cst) > 0;
}
