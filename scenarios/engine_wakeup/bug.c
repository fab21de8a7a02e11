/* Replaces runtime/engine/announce.c. Release and acquire let a load pass an earlier store to
 * another object, so each side can miss the other. On x86 the locked addition hides that.
 *
 *   client                             worker
 *   counts a ring
 *   sees no sleeper
 *                                      counts itself as a sleeper
 *                                      sees the count of rings as it was before, and sleeps
 */
#include "runtime/engine/doorbell.h"

bool rt_ring_finds_sleeper(struct rt_doorbell *bell) {
    atomic_fetch_add_explicit(&bell->rings, 1, memory_order_release);
    return atomic_load_explicit(&bell->sleepers, memory_order_acquire) > 0;
}

bool rt_sleeper_finds_ring(struct rt_doorbell *bell) {
    atomic_fetch_add_explicit(&bell->sleepers, 1, memory_order_release);
    return atomic_load_explicit(&bell->rings, memory_order_acquire) > 0;
}
