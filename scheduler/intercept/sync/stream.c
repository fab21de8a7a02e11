/* flockfile. The C library's own lock is left alone: printf would wait for it where no other thread
 * can run. A mutex stands in for it, and its holder is not preempted, so nothing prints between. */
#include "scheduler/intercept/sync/sync.h"

#include <stdio.h>

static struct lock {
    const FILE *stream;
    pthread_mutex_t mutex;
    uint32_t users; /* those who hold it or wait for it */
} locks[256];
static size_t lock_count;

static struct lock *lock_of(const FILE *stream) {
    struct lock *idle = NULL;
    for (struct lock *lock = locks; lock < locks + lock_count; lock++) {
        if (lock->stream == stream)
            return lock;
        idle = lock->users ? idle : lock;
    }
    struct lock *lock = lock_count < RB_COUNT(locks) ? &locks[lock_count++] : idle;
    if (!lock)
        rb_refuse("the program locks more than the limit of %zu streams at once", lock_count);
    *lock = (struct lock){stream, PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, 0};
    return lock;
}

RB_INTERCEPTOR void flockfile(FILE *stream) {
    if (!rb_self) {
        RB_REAL(flockfile)(stream);
        return;
    }
    struct lock *lock = lock_of(stream);
    lock->users++;
    rb_mutex_lock(rb_self, &lock->mutex, RB_FOREVER, RB_CALLER);
    rb_self->unswitchable++;
}

RB_INTERCEPTOR int ftrylockfile(FILE *stream) {
    if (!rb_self)
        return RB_REAL(ftrylockfile)(stream);
    struct lock *lock = lock_of(stream);
    lock->users++;
    int error = rb_mutex_try_lock(rb_self, &lock->mutex, RB_CALLER);
    if (error)
        lock->users--;
    else
        rb_self->unswitchable++;
    return error;
}

RB_INTERCEPTOR void funlockfile(FILE *stream) {
    if (!rb_self) {
        RB_REAL(funlockfile)(stream);
        return;
    }
    struct lock *lock = lock_of(stream);
    if (rb_mutex_unlock(rb_self, &lock->mutex, RB_CALLER) == 0) {
        lock->users--;
        rb_self->unswitchable--;
    }
}
