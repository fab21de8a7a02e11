/* How much a block has seen: orders of conflicting points, and pairs of conflicting sites. */
#ifndef RB_DECIDE_COVERAGE_H
#define RB_DECIDE_COVERAGE_H

#include "scheduler/core/thread.h"

void rb_coverage_init(void);
/* Forgets the block's pairs. */
void rb_coverage_forget(void);
void rb_coverage_begin(void);

/* The thread's announced event has run as a point. */
void rb_cover(struct rb_thread *self);

/* Equal for schedules that differ only in the order of points that do not conflict. */
uint64_t rb_order_hash(void);

/* Sends the pairs that are new to the block, and returns whether there were any. */
bool rb_coverage_commit(void);

#endif
