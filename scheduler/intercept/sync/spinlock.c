/* pthread's spinlocks. A thread that would spin on one blocks instead. */
#include "scheduler/arch/sync_layout.h"
#include "scheduler/intercept/sync/sync.h"

static int held_by(const struct rb_thread *thread) {
    return -(int)rb_owner_mark(thread, (const void *)thread->address);
}

static bool is_free(const struct rb_thread *thread) {
    return *(const pthread_spinlock_t *)thread->address >= RB_SPINLOCK_FREE;
}

static struct rb_thread *holder(const struct rb_thread *thread) {
    const pthread_spinlock_t *lock = (const pthread_spinlock_t *)thread->address;
    return *lock < 0 ? rb_marked_owner((uint32_t) - *lock, lock) : NULL;
}

static const struct rb_wait spinlock_wait = {"to take a spinlock", is_free, .awaited = holder};

static int take(struct rb_thread *self, pthread_spinlock_t *lock) {
    rb_acquire(self, self->object);
    rb_detect_use(self, sizeof *lock, "takes a spinlock of");
    *lock = held_by(self);
    rb_note_locked(self, (const void *)lock, NULL);
    rb_recheck(self->object);
    return 0;
}

RB_INTERCEPTOR int pthread_spin_lock(pthread_spinlock_t *lock) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(pthread_spin_lock)(lock);
    rb_announce(self, RB_OP_LOCK, (uintptr_t)lock, RB_CALLER);
    /* Freed memory may look like a lock that is held for ever. */
    if (!is_free(self))
        rb_check_usable(self, self->address, sizeof *lock, "takes a spinlock of");
    rb_point_when(self, &spinlock_wait, RB_FOREVER);
    return take(self, lock);
}

RB_INTERCEPTOR int pthread_spin_trylock(pthread_spinlock_t *lock) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(pthread_spin_trylock)(lock);
    rb_step(self, RB_OP_TRY_LOCK, (uintptr_t)lock, RB_CALLER);
    if (is_free(self))
        return take(self, lock);
    rb_detect_use(self, sizeof *lock, "tries a spinlock of");
    rb_event_failed(self);
    return EBUSY;
}

RB_INTERCEPTOR int pthread_spin_unlock(pthread_spinlock_t *lock) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(pthread_spin_unlock)(lock);
    rb_step(self, RB_OP_UNLOCK, (uintptr_t)lock, RB_CALLER);
    rb_detect_use(self, sizeof *lock, "unlocks a spinlock of");
    if (*lock == held_by(self))
        rb_note_unlocked(self, (const void *)lock);
    else if (*lock != RB_SPINLOCK_REALLY_LOCKED)
        rb_fail(RB_MISUSE, RB_CALLER, "unlocks it", "%s unlocks a spinlock that it does not hold",
                rb_thread_name(self).text);
    *lock = RB_SPINLOCK_FREE;
    rb_release(self, self->object);
    rb_recheck(self->object);
    return 0;
}

RB_INTERCEPTOR int pthread_spin_init(pthread_spinlock_t *lock, int shared) {
    if (rb_self)
        rb_sync_init(rb_self, (void *)lock, sizeof *lock, RB_CALLER);
    return RB_REAL(pthread_spin_init)(lock, shared);
}

RB_INTERCEPTOR int pthread_spin_destroy(pthread_spinlock_t *lock) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(pthread_spin_destroy)(lock);
    rb_sync_destroy(self, (void *)lock, sizeof *lock, RB_CALLER);
    if (holder(self))
        rb_fail(RB_MISUSE, RB_CALLER, "destroys it", "%s destroys a spinlock that %s holds",
                rb_thread_name(self).text, rb_thread_name(holder(self)).text);
    return 0;
}
