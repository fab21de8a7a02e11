/* Randomness that the schedule fixes. All of it grows from one recorded choice. */
#ifndef RB_INTERCEPT_ENTROPY_H
#define RB_INTERCEPT_ENTROPY_H

#include "scheduler/core/base.h"

#include <stdio.h>
#include <sys/stat.h>

/* That choice; 0 before the snapshot. */
uint32_t rb_schedule_entropy(void);

/* Each thread has a stream of its own, so its bytes do not depend on who ran first. */
void rb_fill_with_entropy(void *buffer, size_t size);

/* Whether this is /dev/random or /dev/urandom. */
bool rb_is_random_device(const struct stat *status);

/* `stream`, or in place of a random device one that reads the schedule's bytes. */
FILE *rb_fix_random_stream(FILE *stream);

#endif
