/* Randomness that the schedule fixes. All of it grows from one recorded choice. */
#ifndef RB_INTERCEPT_PROCESS_ENTROPY_H
#define RB_INTERCEPT_PROCESS_ENTROPY_H

#include "scheduler/intercept/intercept.h"

/* That choice; 0 before the snapshot. */
uint32_t rb_schedule_entropy(void);

/* Each thread has a stream of its own, so its bytes do not depend on who ran first. */
void rb_fill_with_entropy(void *buffer, size_t size);

rb_handler rb_getrandom;

#endif
