/* Child processes. One that runs a program built for racebench is a member of the schedule
 * (core/family.h). One that executes any other runs beside it, and only its end is an event. */
#ifndef RB_INTERCEPT_CHILDREN_CHILDREN_H
#define RB_INTERCEPT_CHILDREN_CHILDREN_H

#include "scheduler/intercept/intercept.h"

/* Tells a program that a member executes how to join: "MEMBER:ADDRESS", with the channel's. */
#define RB_JOIN_VARIABLE "RACEBENCH_JOIN"

/* ---- fork.c ---- */

/* The event of making a child. Returns its index; or 0, with a warning, if it can be no member. */
uint32_t rb_await_child(const char *function, uintptr_t caller);

/* In a new member, which has the turn: its first event. */
void rb_start_child(struct rb_thread *self, rb_site site);

/* ---- exec.c ---- */

rb_handler rb_execute;

/* The member that posix_spawn is making, or 0. Until its exec, that child runs on its parent's
 * memory, so it must leave the parent's records alone. */
extern uint32_t rb_spawned_member;

static inline bool rb_is_being_spawned(void) {
    return rb_unlikely(rb_spawned_member) && rb_syscall(SYS_getpid) != rb_me->real_id;
}

/* In a program that has joined, on its main thread: takes over what the exec has handed to it. */
void rb_take_heritage(struct rb_thread *self);

/* ---- wait.c ---- */

rb_handler rb_wait_for_child;

/* This process, which is a child, has ended: tells its parent. */
void rb_tell_parent(void);

#endif
