/* The ids that the program sees. They lie above the kernel's, so none is another process's. */
#ifndef RB_INTERCEPT_IDENTITY_H
#define RB_INTERCEPT_IDENTITY_H

#include "scheduler/core/thread.h"

#include <sys/types.h>

/* getpid and gettid, which a program may have replaced. */
pid_t rb_process_id(void);
pid_t rb_thread_id(void);

/* The live thread that has this id, or NULL. The process's id is main's. */
struct rb_thread *rb_thread_with_id(pid_t id);

/* Whether `id` means this process or one of its threads, as 0 does in most calls. */
bool rb_is_own_id(pid_t id);

#endif
