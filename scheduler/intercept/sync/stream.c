/* The locks of streams. The C library's own is left alone by flockfile, since printf would wait for
 * it where no other thread can run. A mutex stands in for it, which is also held around a stream's
 * callbacks. Its holder is not preempted, and if it blocks, calls on the stream wait. */
#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/sync/sync.h"

#include <stdio.h>
#include <stdlib.h>

static RB_TABLE struct lock {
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

static struct lock *hold(const FILE *stream, rb_site site) {
    struct lock *lock = lock_of(stream);
    lock->users++;
    rb_mutex_lock(rb_self, &lock->mutex, RB_FOREVER, site);
    rb_self->unswitchable++;
    return lock;
}

static void let_go(struct lock *lock, rb_site site) {
    if (rb_mutex_unlock(rb_self, &lock->mutex, site) == 0) {
        lock->users--;
        rb_self->unswitchable--;
    }
}

void rb_await_stream(const FILE *stream, uintptr_t caller) {
    for (struct lock *lock = locks; rb_self && lock < locks + lock_count; lock++) {
        if (lock->stream == stream && rb_is_held_by_another(rb_self, &lock->mutex)) {
            let_go(hold(stream, rb_site_at(caller)), rb_site_at(caller));
            return;
        }
    }
}

RB_INTERCEPTOR void flockfile(FILE *stream) {
    if (rb_self)
        hold(stream, RB_CALLER);
    else
        RB_REAL(flockfile)(stream);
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
    if (rb_self)
        let_go(lock_of(stream), RB_CALLER);
    else
        RB_REAL(funlockfile)(stream);
}

/* ---- Streams that are made of the program's callbacks ---- */

struct cookie {
    void *own;
    cookie_io_functions_t functions;
    FILE *stream;
};

struct callback {
    struct lock *lock; /* NULL if the thread is hidden */
    rb_site site;
};

/* The C library holds its own lock already, so no other thread may come between. */
static struct callback enter(const struct cookie *cookie, uintptr_t caller) {
    if (!rb_self)
        return (struct callback){0};
    rb_self->unswitchable++;
    struct callback callback = {hold(cookie->stream, rb_site_at(caller)), rb_site_at(caller)};
    rb_self->unswitchable--;
    return callback;
}

static void leave(const struct callback *callback) {
    if (callback->lock)
        let_go(callback->lock, callback->site);
}

#define HOLD_LOCK(cookie)                                                                          \
    struct callback callback __attribute__((cleanup(leave), unused)) =                             \
        enter(cookie, RB_CALLER_ADDRESS)

static ssize_t read_cookie(void *opaque, char *buffer, size_t size) {
    const struct cookie *cookie = opaque;
    HOLD_LOCK(cookie);
    return cookie->functions.read(cookie->own, buffer, size);
}

static ssize_t write_cookie(void *opaque, const char *buffer, size_t size) {
    const struct cookie *cookie = opaque;
    HOLD_LOCK(cookie);
    return cookie->functions.write(cookie->own, buffer, size);
}

static int seek_cookie(void *opaque, off64_t *offset, int origin) {
    const struct cookie *cookie = opaque;
    HOLD_LOCK(cookie);
    return cookie->functions.seek(cookie->own, offset, origin);
}

static int close_cookie(void *opaque) {
    struct cookie cookie = *(struct cookie *)opaque;
    struct rb_thread *self = rb_hide();
    free(opaque);
    rb_show(self);
    HOLD_LOCK(&cookie);
    return cookie.functions.close ? cookie.functions.close(cookie.own) : 0;
}

RB_INTERCEPTOR FILE *fopencookie(void *own, const char *mode, cookie_io_functions_t functions) {
    if (!rb_is_controlled())
        return RB_REAL(fopencookie)(own, mode, functions);
    struct rb_thread *self = rb_hide();
    struct cookie *cookie = malloc(sizeof *cookie);
    rb_show(self);
    if (!cookie)
        return NULL;
    cookie_io_functions_t ours = {functions.read ? read_cookie : NULL,
                                  functions.write ? write_cookie : NULL,
                                  functions.seek ? seek_cookie : NULL, close_cookie};
    *cookie = (struct cookie){own, functions, RB_REAL(fopencookie)(cookie, mode, ours)};
    FILE *stream = cookie->stream;
    if (!stream)
        free(cookie);
    return stream;
}
