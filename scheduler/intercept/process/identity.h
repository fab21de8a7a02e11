/* What a program learns of its process: ids, CPUs, addresses, random bytes and children. */
#ifndef RB_INTERCEPT_PROCESS_IDENTITY_H
#define RB_INTERCEPT_PROCESS_IDENTITY_H

#include "scheduler/intercept/intercept.h"

#include <sys/types.h>

/* Linux stops at 4,194,304, so no id that the program sees is another process's. */
enum { RB_FIRST_THREAD_ID = 4200000 };

pid_t rb_process_id(void);
rb_handler rb_get_id, rb_get_parent_id, rb_on_real_ids;

/* The id that the program sees of one of the schedule's processes, and the reverse, or RB_NONE. */
pid_t rb_member_id(uint32_t member);
uint32_t rb_member_with_id(pid_t id);
/* What the kernel calls that process. An id that is none of the schedule's stays as it is. */
pid_t rb_real_id(pid_t id);
pid_t rb_visible_id(pid_t real);
/* The group 0 is the caller's. */
bool rb_is_in_group(uint32_t member, pid_t group);

/* cpu.c has these. */
rb_handler rb_getcpu, rb_get_affinity, rb_set_affinity, rb_get_policy, rb_set_policy;
rb_handler rb_get_niceness, rb_set_niceness;
/* Gives a new thread its creator's settings, and those of its attributes, which may be NULL. */
void rb_inherit_settings(struct rb_thread *thread, const struct rb_thread *creator,
                         const pthread_attr_t *attributes);

/* mapping.c has these. The last says whether a mapping is about to be put at a new address. */
rb_handler rb_mmap, rb_mremap, rb_shmat;
bool rb_is_fresh_address(uintptr_t address);

/* The live thread that has this id, or NULL. The process's id is main's. */
struct rb_thread *rb_thread_with_id(pid_t id);

/* Whether `id` means this process or one of its threads, as 0 does in most calls. */
bool rb_is_own_id(pid_t id);

/* The program has started a child that is no member of the schedule. intercept/children sets it. */
extern bool rb_has_strays;

/* Whether a child lives that is not controlled, and so may end a wait that no thread could. */
bool rb_has_outsiders(void);

/* entropy.c: each thread has a stream of its own, so its bytes do not depend on who ran first. */
void rb_fill_with_entropy(void *buffer, size_t size);

rb_handler rb_getrandom;

#endif
