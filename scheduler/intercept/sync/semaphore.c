/* POSIX semaphores. Whoever takes from one is ordered after every post so far. */
#include "scheduler/arch/sync_layout.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"

#include <limits.h>
#include <semaphore.h>

static struct rb_semaphore *semaphore_of(const struct rb_thread *thread) {
    return (struct rb_semaphore *)thread->address;
}

static bool can_take(const struct rb_thread *thread) {
    return semaphore_of(thread)->value > 0 ||
           semaphore_of(thread)->waiters == RB_SEMAPHORE_DESTROYED;
}

static const struct rb_wait semaphore_wait = {
    "for a semaphore", can_take, .endings = RB_BY_CANCELLATION | RB_BY_HANDLER | RB_RESTARTABLE};

static struct rb_semaphore *use(struct rb_thread *self, const char *verb) {
    rb_detect_use(self, sizeof(sem_t), verb);
    if (rb_unlikely(semaphore_of(self)->waiters == RB_SEMAPHORE_DESTROYED))
        rb_fail(RB_MISUSE, self->next.site, "uses it",
                "a semaphore is used after it was destroyed");
    return semaphore_of(self);
}

static int take(struct rb_thread *self) {
    rb_acquire(self, self->object);
    if (rb_others_share(self->address))
        rb_acquire_from_others(self);
    use(self, "takes from a semaphore of")->value--;
    rb_spin_changed(self);
    rb_recheck(self->object);
    return 0;
}

static int wait_until(sem_t *semaphore, uint64_t deadline, rb_site site) {
    struct rb_thread *self = rb_self;
    rb_test_cancel(self);
    rb_announce(self, RB_OP_WAKE, (uintptr_t)semaphore, site);
    /* Nobody would post to freed memory. */
    if (!can_take(self))
        rb_check_usable(self, self->address, sizeof *semaphore, "waits for a semaphore of");
    return rb_point_when(self, &semaphore_wait, deadline) ? take(self)
                                                          : rb_failure(rb_wait_error(self));
}

static int wait_by_clock(sem_t *semaphore, clockid_t clock, const struct timespec *until,
                         rb_site site) {
    if (!rb_is_valid_deadline(clock, until))
        return rb_failure(EINVAL);
    return wait_until(semaphore, rb_deadline_at(clock, until), site);
}

RB_INTERCEPTOR int sem_wait(sem_t *semaphore) {
    if (rb_self)
        return wait_until(semaphore, RB_FOREVER, RB_CALLER);
    if (rb_is_controlled() && ((struct rb_semaphore *)semaphore)->value == 0)
        rb_refuse_hidden_wait("sem_wait", RB_CALLER_ADDRESS);
    return RB_REAL(sem_wait)(semaphore);
}

RB_INTERCEPTOR int sem_timedwait(sem_t *semaphore, const struct timespec *until) {
    return rb_self ? wait_by_clock(semaphore, CLOCK_REALTIME, until, RB_CALLER)
                   : RB_REAL(sem_timedwait)(semaphore, until);
}

RB_INTERCEPTOR int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until) {
    return rb_self ? wait_by_clock(semaphore, clock, until, RB_CALLER)
                   : RB_REAL(sem_clockwait)(semaphore, clock, until);
}

RB_INTERCEPTOR int sem_trywait(sem_t *semaphore) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(sem_trywait)(semaphore);
    rb_step(self, RB_OP_TRY_LOCK, (uintptr_t)semaphore, RB_CALLER);
    if (can_take(self))
        return take(self);
    use(self, "tries a semaphore of");
    rb_event_failed(self);
    return rb_failure(EAGAIN);
}

RB_INTERCEPTOR int sem_post(sem_t *handle) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(sem_post)(handle);
    rb_step(self, RB_OP_SIGNAL, (uintptr_t)handle, RB_CALLER);
    struct rb_semaphore *semaphore = use(self, "posts to a semaphore of");
    if (semaphore->value == SEM_VALUE_MAX)
        return rb_failure(EOVERFLOW);
    semaphore->value++;
    rb_release(self, self->object);
    if (rb_others_share(self->address))
        rb_release_to_others(self);
    rb_spin_changed(self);
    rb_recheck(self->object);
    return 0;
}

RB_INTERCEPTOR int sem_getvalue(sem_t *semaphore, int *value) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(sem_getvalue)(semaphore, value);
    rb_acquire(self, rb_step(self, RB_OP_LOAD, (uintptr_t)semaphore, RB_CALLER));
    *value = (int)use(self, "reads a semaphore of")->value;
    rb_access_for(RB_CALLER_ADDRESS, value, sizeof *value, RB_WRITES);
    return 0;
}

RB_INTERCEPTOR int sem_init(sem_t *semaphore, int shared, unsigned value) {
    if (rb_self)
        rb_sync_init(rb_self, semaphore, sizeof *semaphore, RB_CALLER);
    return RB_REAL(sem_init)(semaphore, shared, value);
}

RB_INTERCEPTOR int sem_destroy(sem_t *semaphore) {
    struct rb_thread *self = rb_self;
    if (!self)
        return RB_REAL(sem_destroy)(semaphore);
    rb_sync_destroy(self, semaphore, sizeof *semaphore, RB_CALLER);
    semaphore_of(self)->waiters = RB_SEMAPHORE_DESTROYED;
    return 0;
}
