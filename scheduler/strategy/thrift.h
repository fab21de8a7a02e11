/* Keeps a long schedule of many threads from spending its time on looking them all over. */
#ifndef RB_THRIFT_H
#define RB_THRIFT_H

#include <racebench/strategy.h>

enum {
    RB_FREE_LOOKS = 1 << 24, /* about a tenth of a second */
    RB_LOOKS_A_POINT = 8     /* after those; so up to this many threads are never affected */
};

/* Whether the strategy may look at every offered thread now, which this adds to `looks`. If not,
 * there is a current thread, and no switch is called for. */
static inline bool rb_may_look(uint64_t *looks, const struct rb_point *point) {
    if (*looks > RB_FREE_LOOKS + (uint64_t)RB_LOOKS_A_POINT * point->step &&
        point->current != RB_NONE)
        return false;
    *looks += point->offered_count;
    return true;
}

#endif
