/* What a program learns of its process: ids, CPUs, random bytes and children. */
#ifndef RB_INTERCEPT_PROCESS_IDENTITY_H
#define RB_INTERCEPT_PROCESS_IDENTITY_H

#include "scheduler/intercept/intercept.h"

#include <sys/types.h>

/* Linux stops at 4,194,304, so no id that the program sees is another process's. */
enum { RB_FIRST_THREAD_ID = 4200000 };

pid_t rb_process_id(void);
rb_handler rb_get_id;

/* cpu.c has these. */
rb_handler rb_getcpu, rb_get_affinity, rb_set_affinity;

/* The live thread that has this id, or NULL. The process's id is main's. */
struct rb_thread *rb_thread_with_id(pid_t id);

/* Whether `id` means this process or one of its threads, as 0 does in most calls. */
bool rb_is_own_id(pid_t id);

/* children.c: whether the program has started one, which may end a wait that no thread could. */
extern bool rb_has_children;

/* ---- entropy.c ----
 * Randomness that the schedule fixes. All of it grows from one recorded choice. */

/* That choice; 0 before the snapshot. */
uint32_t rb_schedule_entropy(void);

/* Each thread has a stream of its own, so its bytes do not depend on who ran first. */
void rb_fill_with_entropy(void *buffer, size_t size);

rb_handler rb_getrandom;

#endif
