/* The ids that the program sees. They lie above the kernel's, so none is another process's. */
#ifndef RB_INTERCEPT_PROCESS_IDENTITY_H
#define RB_INTERCEPT_PROCESS_IDENTITY_H

#include "scheduler/intercept/intercept.h"

#include <sys/types.h>

enum { RB_FIRST_THREAD_ID = 4200000 }; /* Linux stops at 4,194,304 */

pid_t rb_process_id(void);
rb_handler rb_get_id;

/* cpu.c has these. */
rb_handler rb_getcpu, rb_get_affinity, rb_set_affinity;

/* The live thread that has this id, or NULL. The process's id is main's. */
struct rb_thread *rb_thread_with_id(pid_t id);

/* Whether `id` means this process or one of its threads, as 0 does in most calls. */
bool rb_is_own_id(pid_t id);

#endif
