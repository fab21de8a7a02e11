/* A child learns from its part of a schedule as it ends. The schedule may be abandoned later, and
 * its seed must then run as it did before, so what the children have learned is taken back. */
#ifndef RB_WORKER_UNLEARN_H
#define RB_WORKER_UNLEARN_H

#include "scheduler/base/base.h"

void rb_unlearn_init(void);

/* Not if the strategy's memory is too large to copy. The other two then do nothing. */
bool rb_can_unlearn(void);

/* In a child with that search, before it learns. */
void rb_prepare_to_unlearn(uint32_t search);

/* In the first process, once the children have ended. */
void rb_unlearn(void);

#endif
