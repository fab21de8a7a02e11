/* OpenMP's locks and critical sections. Their state is in the program's own bytes. */
#ifndef RB_INTERCEPT_OPENMP_LOCK_H
#define RB_INTERCEPT_OPENMP_LOCK_H

#include "scheduler/intercept/intercept.h"

/* `name` is 4 bytes that start as zeros. */
void rb_omp_enter_critical(void *name, rb_site site);
void rb_omp_leave_critical(void *name, rb_site site);

#endif
