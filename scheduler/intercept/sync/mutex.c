/* Mutexes of every type. */
#include "scheduler/arch/sync_layout.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"

static struct rb_mutex *state_of(const pthread_mutex_t *mutex) {
    return (struct rb_mutex *)mutex;
}

static int type_of(const pthread_mutex_t *mutex) {
    return state_of(mutex)->kind & RB_MUTEX_TYPE_MASK;
}

static struct rb_thread *owner_of(const pthread_mutex_t *mutex) {
    return rb_marked_owner(state_of(mutex)->owner, mutex);
}

static bool holds(const struct rb_thread *self, const pthread_mutex_t *mutex) {
    return state_of(mutex)->owner == rb_owner_mark(self, mutex);
}

bool rb_is_held_by_another(const struct rb_thread *self, const pthread_mutex_t *mutex) {
    return state_of(mutex)->owner && !holds(self, mutex);
}

static bool owner_died(const pthread_mutex_t *mutex) {
    if (rb_likely(!(state_of(mutex)->kind & RB_MUTEX_ROBUST)) || !state_of(mutex)->owner)
        return false;
    const struct rb_thread *owner = owner_of(mutex);
    return owner ? owner->next.state == RB_THREAD_FINISHED
                 : rb_member_of_thread(state_of(mutex)->owner - 1) == RB_NONE;
}

static bool can_lock(const struct rb_thread *thread) {
    const pthread_mutex_t *mutex = (const pthread_mutex_t *)thread->address;
    if (rb_likely(!state_of(mutex)->owner))
        return true;
    int type = type_of(mutex);
    bool answers_owner = type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;
    return (answers_owner && holds(thread, mutex)) || owner_died(mutex);
}

static struct rb_thread *holder(const struct rb_thread *thread) {
    return owner_of((const pthread_mutex_t *)thread->address);
}

static const struct rb_wait mutex_wait = {"to lock a mutex", can_lock, .awaited = holder};

static void use(struct rb_thread *self, const pthread_mutex_t *mutex, const char *verb) {
    rb_detect_use(self, sizeof(pthread_mutex_t), verb);
    if (rb_unlikely(state_of(mutex)->kind == RB_MUTEX_DESTROYED))
        rb_fail(RB_MISUSE, self->next.site, "uses it", "a mutex is used after it was destroyed");
}

/* The mutex is free, or the thread's own, or its owner has died. */
static int take(struct rb_thread *self, pthread_mutex_t *mutex, int if_own) {
    struct rb_mutex *state = state_of(mutex);
    /* Its initialisation must come before the lock, and so cannot be ordered by it. */
    use(self, mutex, "locks a mutex of");
    rb_acquire(self, self->object);
    int result = rb_unlikely(owner_died(mutex)) ? EOWNERDEAD : 0;
    if (result && owner_of(mutex))
        rb_acquire(self, rb_object_at(RB_THREAD_OBJECT(rb_number(owner_of(mutex)))));
    if (rb_unlikely(state->kind & RB_MUTEX_ROBUST) && state->health == RB_MUTEX_LOST)
        return ENOTRECOVERABLE;
    if (result)
        state->health = RB_MUTEX_INCONSISTENT;
    if (holds(self, mutex)) {
        if (type_of(mutex) != PTHREAD_MUTEX_RECURSIVE)
            return if_own;
        state->depth++;
        return 0;
    }
    state->owner = rb_owner_mark(self, mutex);
    state->depth = 1;
    rb_note_locked(self, mutex, rb_others_share((uintptr_t)mutex) ? NULL : &state->node);
    rb_recheck(self->object);
    return result;
}

int rb_mutex_lock(struct rb_thread *self, pthread_mutex_t *mutex, uint64_t deadline, rb_site site) {
    rb_announce(self, RB_OP_LOCK, (uintptr_t)mutex, site);
    /* Freed memory may look like a mutex that is held for ever. */
    if (rb_unlikely(state_of(mutex)->owner))
        rb_check_usable(self, self->address, sizeof(pthread_mutex_t), "locks a mutex of");
    return rb_point_when(self, &mutex_wait, deadline) ? take(self, mutex, EDEADLK) : ETIMEDOUT;
}

/* glibc looks at the time only if it has to wait. */
int rb_mutex_lock_until(struct rb_thread *self, pthread_mutex_t *mutex, clockid_t clock,
                        const struct timespec *until, rb_site site) {
    if (!rb_is_wait_clock(clock))
        return EINVAL;
    /* But for a robust mutex, it gives up on a negative time before it checks the rest. */
    bool is_valid = rb_is_valid_time(until) ||
                    (until->tv_sec < 0 && !(state_of(mutex)->kind & RB_MUTEX_ROBUST));
    int error = rb_mutex_lock(self, mutex, is_valid ? rb_deadline_at(clock, until) : 0, site);
    return error == ETIMEDOUT && !is_valid ? EINVAL : error;
}

int rb_mutex_try_lock(struct rb_thread *self, pthread_mutex_t *mutex, rb_site site) {
    rb_step(self, RB_OP_TRY_LOCK, (uintptr_t)mutex, site);
    if (can_lock(self))
        return take(self, mutex, state_of(mutex)->kind & RB_MUTEX_ROBUST ? EDEADLK : EBUSY);
    use(self, mutex, "tries a mutex of");
    rb_event_failed(self);
    return EBUSY;
}

int rb_mutex_unlock(struct rb_thread *self, pthread_mutex_t *mutex, rb_site site) {
    struct rb_mutex *state = state_of(mutex);
    rb_step(self, RB_OP_UNLOCK, (uintptr_t)mutex, site);
    use(self, mutex, "unlocks a mutex of");
    if (rb_unlikely(!holds(self, mutex))) {
        /* A constructor of a library locked it for real. */
        if (!state->owner && state->really_locked)
            return RB_REAL(pthread_mutex_unlock)(mutex);
        if (type_of(mutex) == PTHREAD_MUTEX_RECURSIVE ||
            type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK || state_of(mutex)->kind & RB_MUTEX_ROBUST)
            return EPERM;
        rb_fail(RB_MISUSE, site, "unlocks it", "%s unlocks a mutex that %s holds",
                rb_thread_name(self).text,
                state->owner ? rb_thread_name(owner_of(mutex)).text : "no thread");
    }
    if (--state->depth == 0) {
        state->owner = 0;
        if (rb_unlikely(state->health == RB_MUTEX_INCONSISTENT))
            state->health = RB_MUTEX_LOST;
        rb_note_unlocked(self, mutex);
        rb_release(self, self->object);
        rb_recheck(self->object);
    }
    /* glibc says so at each unlock but the last. */
    return rb_unlikely(state->health == RB_MUTEX_INCONSISTENT) ? ENOTRECOVERABLE : 0;
}

int rb_mutex_destroy(struct rb_thread *self, pthread_mutex_t *mutex, rb_site site) {
    rb_sync_destroy(self, mutex, sizeof(pthread_mutex_t), site);
    if (state_of(mutex)->owner && !owner_died(mutex))
        rb_fail(RB_MISUSE, site, "destroys it", "%s destroys a mutex that %s holds",
                rb_thread_name(self).text, rb_thread_name(owner_of(mutex)).text);
    state_of(mutex)->kind = RB_MUTEX_DESTROYED;
    return 0;
}

RB_INTERCEPTOR int pthread_mutex_init(pthread_mutex_t *mutex,
                                      const pthread_mutexattr_t *attributes) {
    if (rb_self)
        rb_sync_init(rb_self, mutex, sizeof(pthread_mutex_t), RB_CALLER);
    return RB_REAL(pthread_mutex_init)(mutex, attributes);
}

RB_INTERCEPTOR int pthread_mutex_destroy(pthread_mutex_t *mutex) {
    return rb_self ? rb_mutex_destroy(rb_self, mutex, RB_CALLER)
                   : RB_REAL(pthread_mutex_destroy)(mutex);
}

RB_INTERCEPTOR int pthread_mutex_lock(pthread_mutex_t *mutex) {
    return rb_self ? rb_mutex_lock(rb_self, mutex, RB_FOREVER, RB_CALLER)
                   : RB_REAL(pthread_mutex_lock)(mutex);
}

RB_INTERCEPTOR int pthread_mutex_trylock(pthread_mutex_t *mutex) {
    return rb_self ? rb_mutex_try_lock(rb_self, mutex, RB_CALLER)
                   : RB_REAL(pthread_mutex_trylock)(mutex);
}

RB_INTERCEPTOR int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *until) {
    if (!rb_self)
        return RB_REAL(pthread_mutex_timedlock)(mutex, until);
    return rb_mutex_lock_until(rb_self, mutex, CLOCK_REALTIME, until, RB_CALLER);
}

RB_INTERCEPTOR int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                           const struct timespec *until) {
    if (!rb_self)
        return RB_REAL(pthread_mutex_clocklock)(mutex, clock, until);
    return rb_mutex_lock_until(rb_self, mutex, clock, until, RB_CALLER);
}

RB_INTERCEPTOR int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    return rb_self ? rb_mutex_unlock(rb_self, mutex, RB_CALLER)
                   : RB_REAL(pthread_mutex_unlock)(mutex);
}

RB_INTERCEPTOR int pthread_mutex_consistent(pthread_mutex_t *mutex) {
    if (!rb_self)
        return RB_REAL(pthread_mutex_consistent)(mutex);
    if (state_of(mutex)->health != RB_MUTEX_INCONSISTENT)
        return EINVAL;
    state_of(mutex)->health = RB_MUTEX_CONSISTENT;
    return 0;
}
