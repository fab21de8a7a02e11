/* libracebench-tsan: the same scheduler, with clang's ThreadSanitizer in place of our detectors.
 *
 * The files of this folder stand in for those that scheduler/CMakeLists.txt leaves out. What
 * follows is what shared code calls where RB_TSAN is 1; the ordinary library defines none of it. */
#ifndef RB_TSAN_TSAN_H
#define RB_TSAN_TSAN_H

#include "scheduler/carrier/carrier.h"

extern const struct rb_carrier rb_tsan_carrier;

/* ThreadSanitizer's interceptor of a function, or NULL if it has none. */
void *rb_tsan_interceptor(const char *name);

/* Shows ThreadSanitizer an access by the instruction at `caller`, with a schedule or without.
 * `flags` are of rb_access_flag. */
void rb_tsan_access(const void *address, size_t size, unsigned flags, uintptr_t caller);

/* Makes it overlook the calling thread's accesses and synchronisation, or look again. */
void rb_tsan_overlook(bool overlook);

#endif
