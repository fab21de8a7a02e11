/* This process's strategy, from a schedule's beginning to what it learns at the end. */
#ifndef RB_WORKER_SEARCH_H
#define RB_WORKER_SEARCH_H

#include "scheduler/base/base.h"

/* For the schedule in hand. It is the calm one in the prologue, an opening and a replay. */
void rb_search_begin(void);

/* Returns, in the first process, whether no schedule is left. */
bool rb_search_learn(bool failed);

#endif
