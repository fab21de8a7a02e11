/* This process's strategy, from a schedule's beginning to what it learns at the end. */
#ifndef RB_WORKER_SEARCH_H
#define RB_WORKER_SEARCH_H

#include "scheduler/base/base.h"

/* For the schedule in hand. Before the snapshot, in an opening and in a replay, it is the calm one.
 */
void rb_search_begin(void);

/* Returns, in the first process, whether no schedule is left. */
bool rb_search_learn(bool failed);

#endif
