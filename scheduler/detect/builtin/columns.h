/* Which column of the vector clocks each thread has, so that clocks do not grow with threads that
 * have ended.
 *
 * A new thread takes over the column of one whose end happens before its start. That loses nothing:
 * events are numbered through the whole schedule, and whoever knows one of the new thread's knows
 * all of the old one's. And the last columns are left out of joins once every live thread knows
 * them. */
#ifndef RB_DETECT_BUILTIN_COLUMNS_H
#define RB_DETECT_BUILTIN_COLUMNS_H

#include "scheduler/core/thread.h"

/* By thread number. */
extern uint16_t *rb_columns;

void rb_columns_init(void);
/* Only the first thread is left. */
void rb_columns_forget(void);

/* The thread has its creator's clock. */
void rb_take_column(struct rb_thread *thread);
/* The running event is its last. */
void rb_leave_column(const struct rb_thread *self);

/* A thread has learned of another's end. */
void rb_narrow_clocks(void);

#endif
