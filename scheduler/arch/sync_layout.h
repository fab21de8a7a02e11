/* glibc's synchronisation objects, as racebench uses their bytes.
 *
 * An object's state lies in the object itself, so that it is right after a static initialiser, a
 * memset or a snapshot. It lies where glibc keeps the same thing or else nothing, so that hidden
 * code may hand the object to the real functions. glibc promises none of these layouts, and a
 * program may run on another glibc than it was built on, so each start checks them. */
#ifndef RB_ARCH_SYNC_LAYOUT_H
#define RB_ARCH_SYNC_LAYOUT_H

#include "scheduler/base/base.h"

#include <pthread.h>

/* Tries the real functions on an object of each type, and refuses the program on a mismatch. */
void rb_check_sync_layouts(void);
__attribute__((noreturn)) void rb_refuse_layout(const char *what);

struct rb_mutex {
    int really_locked;
    int glibc[3];
    int kind;
    int spins;
    /* In the list links, which glibc leaves alone unless it holds a robust mutex itself. */
    uint32_t owner; /* the thread's number plus 1, or 0 */
    uint32_t depth;
    uint32_t node;   /* in the order of locks */
    uint32_t health; /* of a robust one */
} __attribute__((may_alias));
enum { RB_MUTEX_CONSISTENT, RB_MUTEX_INCONSISTENT, RB_MUTEX_LOST };
enum { RB_MUTEX_TYPE_MASK = 3, RB_MUTEX_ROBUST = 16, RB_MUTEX_DESTROYED = -1 };

/* All but the first field and the last are in glibc's padding. */
struct rb_rwlock {
    uint32_t really_held; /* if it is above 1: the lowest bit is only glibc's phase */
    uint32_t glibc[3];
    uint32_t writer; /* the thread's number plus 1, or 0 */
    uint32_t readers;
    uint32_t more_of_glibc[4];
    uint16_t queued_writers; /* that keep new readers out */
    uint16_t destroyed;
    uint32_t node; /* in the order of locks */
    uint32_t kind;
} __attribute__((may_alias));

struct rb_barrier {
    uint32_t arrived;
    uint32_t round;
    uint32_t count; /* 0 once it is destroyed */
} __attribute__((may_alias));

struct rb_semaphore {
    uint32_t value;
    uint32_t waiters; /* glibc's count of its own, or RB_SEMAPHORE_DESTROYED */
} __attribute__((may_alias));
enum { RB_SEMAPHORE_DESTROYED = INT32_MAX };

/* glibc takes every negative value for locked too. */
enum { RB_SPINLOCK_FREE = 1, RB_SPINLOCK_REALLY_LOCKED = 0 };

/* The values of a pthread_once_t are found by trial, since ThreadSanitizer has its own. */
extern struct rb_once_values {
    pthread_once_t in_progress;
    pthread_once_t done;
} rb_once_values;

/* The layout of a condition variable changes between versions, so none is assumed. These two marks
 * are found by comparing what the running glibc's init and destroy leave behind. */
enum rb_cond_mark { RB_COND_MONOTONIC, RB_COND_DESTROYED };
bool rb_cond_is(const pthread_cond_t *cond, enum rb_cond_mark mark);
void rb_mark_cond(pthread_cond_t *cond, enum rb_cond_mark mark);

#endif
