/* What the files of clang's entry points share. */
#ifndef RB_INTERCEPT_OPENMP_KMP_H
#define RB_INTERCEPT_OPENMP_KMP_H

#include "scheduler/intercept/openmp/entry.h"
#include "scheduler/intercept/openmp/team.h"

/* Nearly all begin with a place in the source and a thread's number. We know both already. */
#define RB_KMP_CALL const void *place RB_UNUSED, int32_t thread RB_UNUSED

#endif
