/* Keeps a long schedule of many threads from spending its time on looking them all over. */
#ifndef RB_SCAN_BUDGET_H
#define RB_SCAN_BUDGET_H

#include <racebench/strategy.h>

enum {
    RB_FREE_SCANS = 1 << 24, /* about a tenth of a second */
    RB_SCANS_A_POINT = 8     /* after those; so up to this many threads are never affected */
};

/* Whether the strategy may look at every offered thread now, which this adds to `scans`. If not,
 * there is a current thread, and no switch is called for. */
static inline bool rb_may_scan(uint64_t *scans, const struct rb_point *point) {
    if (*scans > RB_FREE_SCANS + (uint64_t)RB_SCANS_A_POINT * point->step &&
        point->current != RB_NONE)
        return false;
    *scans += point->offered_count;
    return true;
}

#endif
