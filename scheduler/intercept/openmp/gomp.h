/* What the files of gcc's entry points share. */
#ifndef RB_INTERCEPT_OPENMP_GOMP_H
#define RB_INTERCEPT_OPENMP_GOMP_H

#include "scheduler/intercept/openmp/entry.h"
#include "scheduler/intercept/openmp/team.h"

typedef void rb_gomp_body(void *data);

/* gomp_loop.c: the iterations of a loop over a long, or over an unsigned long long. */
struct rb_omp_loop rb_gomp_signed_loop(long start, long end, long step);
struct rb_omp_loop rb_gomp_unsigned_loop(bool goes_up, uint64_t start, uint64_t end, uint64_t step);

/* gomp_task.c: gives a new task the dependences of gcc's list, which may be NULL. */
void rb_gomp_depend(struct rb_omp_task *task, void *const *list, rb_site site);

#endif
