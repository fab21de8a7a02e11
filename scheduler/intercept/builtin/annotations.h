/* ThreadSanitizer's public interface and dynamic annotations, which libraries call when they see
 * that they are built for it. Where no thread is controlled they do nothing. */
#ifndef RB_INTERCEPT_BUILTIN_ANNOTATIONS_H
#define RB_INTERCEPT_BUILTIN_ANNOTATIONS_H

#include "scheduler/intercept/intercept.h"

#define DEFINE(type, name, ...) RB_DEFINE_AS(#name, type, define_##name, __VA_ARGS__)
#define ANNOTATION(name, ...)                                                                      \
    DEFINE(void, name, const char *file RB_UNUSED, int line RB_UNUSED, ##__VA_ARGS__)

/* Nested requests that the detector overlook the calling thread, and their ends. */
enum { RB_ACCESSES = 1, RB_SYNC = 2 };
void rb_ignore(unsigned what, uintptr_t caller);
void rb_heed(unsigned what);

/* The arguments that these are given mean nothing here. */
#define BRACKET(begin, end, what)                                                                  \
    DEFINE(void, begin, void) {                                                                    \
        rb_ignore(what, RB_CALLER_ADDRESS);                                                        \
    }                                                                                              \
    DEFINE(void, end, void) {                                                                      \
        rb_heed(what);                                                                             \
    }

/* The handle of the program's own fiber that is running, or else of the calling thread. */
uintptr_t rb_current_fiber(void);

#endif
