/* The futex system call. */
#ifndef RB_INTERCEPT_FUTEX_H
#define RB_INTERCEPT_FUTEX_H

#include "scheduler/intercept/intercept.h"

/* Takes the kernel's arguments, and returns its result or a negated errno. */
long rb_futex(struct rb_thread *self, const long arguments[6], rb_site site);

/* Whether the call would sleep until another thread woke it. */
bool rb_futex_would_block(const long arguments[6]);

#endif
