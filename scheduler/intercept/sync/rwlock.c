/* Read-write locks. As in glibc, a reader passes a waiting writer unless the lock is of the kind
 * PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP. */
#include "scheduler/arch/sync_layout.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"

static struct rb_rwlock *state_of(const pthread_rwlock_t *lock) {
    return (struct rb_rwlock *)lock;
}

static const pthread_rwlock_t *lock_of(const struct rb_thread *thread) {
    return (const pthread_rwlock_t *)thread->address;
}

/* Readers release this, and only writers acquire it: one reader is not ordered after another. */
static struct rb_object *past_readers(const pthread_rwlock_t *lock) {
    return rb_side_object(RB_SIDE_PAST_READERS, (uintptr_t)lock);
}

static bool is_writer(const struct rb_thread *thread, const pthread_rwlock_t *lock) {
    return state_of(lock)->writer == rb_owner_mark(thread, lock);
}

static bool is_held(const pthread_rwlock_t *lock) {
    return state_of(lock)->writer || state_of(lock)->readers;
}

static bool can_read(const struct rb_thread *thread) {
    const pthread_rwlock_t *lock = lock_of(thread);
    return (!state_of(lock)->writer && !state_of(lock)->queued_writers) || is_writer(thread, lock);
}

static bool can_write(const struct rb_thread *thread) {
    return !is_held(lock_of(thread)) || is_writer(thread, lock_of(thread));
}

static bool holds(const struct rb_thread *thread, uintptr_t lock) {
    for (uint32_t i = 0; i < thread->locks.count; i++)
        if (thread->locks.held[i].address == lock)
            return true;
    return false;
}

static struct rb_thread *writer(const struct rb_thread *waiter) {
    return rb_marked_owner(state_of(lock_of(waiter))->writer, lock_of(waiter));
}

static struct rb_thread *writer_or_only_reader(const struct rb_thread *waiter) {
    if (holds(waiter, waiter->address))
        return rb_threads.all[rb_number(waiter)];
    for (uint32_t i = 0; state_of(lock_of(waiter))->readers == 1 && i < rb_threads.count; i++)
        if (holds(rb_threads.all[i], waiter->address))
            return rb_threads.all[i];
    return writer(waiter);
}

static const struct rb_wait read_wait = {"to read under a lock", can_read, .awaited = writer};
static const struct rb_wait write_wait = {"to write under a lock", can_write,
                                          .awaited = writer_or_only_reader};

static void use(struct rb_thread *self, const char *verb) {
    rb_detect_use(self, sizeof(pthread_rwlock_t), verb);
    if (rb_unlikely(state_of(lock_of(self))->destroyed))
        rb_fail(RB_MISUSE, self->next.site, "uses it",
                "a read-write lock is used after it was destroyed");
}

/* The lock is to be had, or the thread is its writer. */
static int take(struct rb_thread *self, pthread_rwlock_t *lock, bool writes, int if_own) {
    rb_acquire(self, self->object);
    if (writes)
        rb_acquire(self, past_readers(lock));
    use(self, "takes a read-write lock of");
    if (is_writer(self, lock))
        return if_own;
    if (writes)
        state_of(lock)->writer = rb_owner_mark(self, lock);
    else
        state_of(lock)->readers++;
    rb_note_locked(self, lock,
                   writes && !rb_others_share((uintptr_t)lock) ? &state_of(lock)->node : NULL);
    rb_recheck(self->object);
    return 0;
}

static int lock_until(pthread_rwlock_t *lock, bool writes, uint64_t deadline, rb_site site) {
    struct rb_thread *self = rb_self;
    /* Joining the queue is an event of its own, since a reader may still come just before it. */
    bool queues = writes && state_of(lock)->kind == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
    if (queues) {
        rb_step(self, RB_OP_WAIT, (uintptr_t)lock, site);
        rb_check_usable(self, self->address, sizeof *lock, "takes a read-write lock of");
        state_of(lock)->queued_writers++;
        rb_recheck(self->object);
    }
    rb_announce(self, writes ? RB_OP_LOCK : RB_OP_LOCK_SHARED, (uintptr_t)lock, site);
    /* Freed memory may look like a lock that is held for ever. */
    if (is_held(lock))
        rb_check_usable(self, self->address, sizeof *lock, "takes a read-write lock of");
    bool ready = rb_point_when(self, writes ? &write_wait : &read_wait, deadline);
    int result = ready ? take(self, lock, writes, EDEADLK) : ETIMEDOUT;
    if (queues) {
        state_of(lock)->queued_writers--;
        rb_recheck(self->object);
    }
    return result;
}

static int lock_by_clock(pthread_rwlock_t *lock, bool writes, clockid_t clock,
                         const struct timespec *until, rb_site site) {
    if (!rb_is_valid_deadline(clock, until))
        return EINVAL;
    return lock_until(lock, writes, rb_deadline_at(clock, until), site);
}

static int try_lock(pthread_rwlock_t *lock, bool writes, rb_site site) {
    struct rb_thread *self = rb_self;
    rb_step(self, RB_OP_TRY_LOCK, (uintptr_t)lock, site);
    if (writes ? can_write(self) : can_read(self))
        return take(self, lock, writes, EBUSY);
    use(self, "tries a read-write lock of");
    rb_event_failed(self);
    return EBUSY;
}

#define LOCK_FUNCTIONS(kind, writes)                                                               \
    RB_INTERCEPTOR int pthread_rwlock_##kind(pthread_rwlock_t *lock) {                             \
        return rb_self ? lock_until(lock, writes, RB_FOREVER, RB_CALLER)                           \
                       : RB_REAL(pthread_rwlock_##kind)(lock);                                     \
    }                                                                                              \
    RB_INTERCEPTOR int pthread_rwlock_try##kind(pthread_rwlock_t *lock) {                          \
        return rb_self ? try_lock(lock, writes, RB_CALLER)                                         \
                       : RB_REAL(pthread_rwlock_try##kind)(lock);                                  \
    }                                                                                              \
    RB_INTERCEPTOR int pthread_rwlock_timed##kind(pthread_rwlock_t *lock,                          \
                                                  const struct timespec *until) {                  \
        return rb_self ? lock_by_clock(lock, writes, CLOCK_REALTIME, until, RB_CALLER)             \
                       : RB_REAL(pthread_rwlock_timed##kind)(lock, until);                         \
    }                                                                                              \
    RB_INTERCEPTOR int pthread_rwlock_clock##kind(pthread_rwlock_t *lock, clockid_t clock,         \
                                                  const struct timespec *until) {                  \
        return rb_self ? lock_by_clock(lock, writes, clock, until, RB_CALLER)                      \
                       : RB_REAL(pthread_rwlock_clock##kind)(lock, clock, until);                  \
    }

LOCK_FUNCTIONS(rdlock, false)
LOCK_FUNCTIONS(wrlock, true)

RB_INTERCEPTOR int pthread_rwlock_unlock(pthread_rwlock_t *lock) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(pthread_rwlock_unlock)(lock);
    rb_step(self, RB_OP_UNLOCK, (uintptr_t)lock, RB_CALLER);
    use(self, "unlocks a read-write lock of");
    /* A constructor of a library took it for real. */
    if (!is_held(lock) && state_of(lock)->really_held > 1)
        return RB_REAL(pthread_rwlock_unlock)(lock);
    bool wrote = is_writer(self, lock);
    if (!(wrote || state_of(lock)->readers) || !rb_note_unlocked(self, lock))
        rb_fail(RB_MISUSE, RB_CALLER, "unlocks it",
                "%s unlocks a read-write lock that it does not hold", rb_thread_name(self).text);
    if (wrote)
        state_of(lock)->writer = 0;
    else
        state_of(lock)->readers--;
    rb_release(self, wrote ? self->object : past_readers(lock));
    rb_recheck(self->object);
    return 0;
}

RB_INTERCEPTOR int pthread_rwlock_init(pthread_rwlock_t *lock,
                                       const pthread_rwlockattr_t *attributes) {
    if (rb_self) {
        rb_sync_init(rb_self, lock, sizeof *lock, RB_CALLER);
        rb_order_reset(past_readers(lock));
    }
    return RB_REAL(pthread_rwlock_init)(lock, attributes);
}

RB_INTERCEPTOR int pthread_rwlock_destroy(pthread_rwlock_t *lock) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(pthread_rwlock_destroy)(lock);
    rb_sync_destroy(self, lock, sizeof *lock, RB_CALLER);
    if (is_held(lock))
        rb_fail(RB_MISUSE, RB_CALLER, "destroys it", "%s destroys a read-write lock that is held",
                rb_thread_name(self).text);
    state_of(lock)->destroyed = true;
    return 0;
}
