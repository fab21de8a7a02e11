/* C library functions whose use of memory counts as their caller's. The linker sends instrumented
 * code's calls of RB_WRAPPED_FUNCTIONS to the wraps, and this library's own to the C library. */
#ifndef RB_INTERCEPT_HOOKS_WRAP_H
#define RB_INTERCEPT_HOOKS_WRAP_H

#include "scheduler/intercept/intercept.h"

#define RB_WRAP(type, name, ...) RB_DEFINE_AS("__wrap_" #name, type, wrap_##name, __VA_ARGS__)

/* Reads `read` bytes at `from` and writes `written` at `to`: an event for each that is not 0. */
static inline void rb_access_buffers(const void *from, size_t read, const void *to, size_t written,
                                     uintptr_t caller) {
    if (read && !rb_count_if_checked(caller, (uintptr_t)from, read, 0))
        rb_access_for(caller, from, read, 0);
    if (written && !rb_count_if_checked(caller, (uintptr_t)to, written, RB_WRITES))
        rb_access_for(caller, to, written, RB_WRITES);
}

#endif
