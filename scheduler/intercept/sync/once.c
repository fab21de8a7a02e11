/* Things that are done once: pthread_once, and the guards of C++'s static locals. */
#include "scheduler/arch/sync_layout.h"
#include "scheduler/intercept/sync/sync.h"

/* The compiler's own code tests the first byte with an acquire load. */
struct guard {
    atomic_bool done;
    atomic_bool in_progress;
};

static struct rb_thread *initialiser(const struct rb_thread *waiter) {
    return rb_thread_numbered(waiter->object->releaser);
}

static bool once_is_idle(const struct rb_thread *thread) {
    return *(const pthread_once_t *)thread->address != rb_once_values.in_progress;
}

static bool guard_is_idle(const struct rb_thread *thread) {
    return !((const struct guard *)thread->address)->in_progress;
}

static const struct rb_wait once_wait = {"for an initialisation", once_is_idle,
                                         .awaited = initialiser};
static const struct rb_wait guard_wait = {"for a static variable", guard_is_idle,
                                          .awaited = initialiser};

static void await(struct rb_thread *self, void *flag, const struct rb_wait *wait, bool done,
                  rb_site site) {
    rb_announce(self, done ? RB_OP_LOCK_SHARED : RB_OP_LOCK, (uintptr_t)flag, site);
    rb_point_when(self, wait, RB_FOREVER);
    rb_acquire(self, self->object);
}

/* The flag has just been marked as in progress. */
static void begin(struct rb_thread *self) {
    self->object->releaser = rb_number(self);
    rb_recheck(self->object);
}

/* The flag has just been marked otherwise, by an RB_OP_UNLOCK. */
static void end(struct rb_thread *self) {
    rb_release(self, self->object);
    rb_spin_changed(self);
    rb_recheck(self->object);
}

struct attempt {
    pthread_once_t *once;
    int outcome;
    rb_site site;
};

/* Also runs when an exception or pthread_exit leaves the function, and then lets another try. */
static void settle(const struct attempt *attempt) {
    rb_step(rb_self, RB_OP_UNLOCK, (uintptr_t)attempt->once, attempt->site);
    *attempt->once = attempt->outcome;
    end(rb_self);
}

int rb_once(struct rb_thread *self, pthread_once_t *once, void (*function)(void), rb_site site) {
    await(self, once, &once_wait, *once == rb_once_values.done, site);
    if (*once == rb_once_values.done)
        return 0;
    *once = rb_once_values.in_progress;
    begin(self);
    struct attempt attempt __attribute__((cleanup(settle))) = {once, PTHREAD_ONCE_INIT, site};
    function();
    attempt.outcome = rb_once_values.done;
    return 0;
}

RB_INTERCEPTOR int pthread_once(pthread_once_t *once, void (*function)(void)) {
    return rb_self ? rb_once(rb_self, once, function, RB_CALLER)
                   : RB_REAL(pthread_once)(once, function);
}

/* The C++ library may be linked statically, so these have no other definition to pass calls to. */
RB_DEFINE_AS("__cxa_guard_acquire", int, guard_acquire, struct guard *guard) {
    struct rb_thread *self = rb_self;
    if (self)
        await(self, guard, &guard_wait, guard->done, RB_CALLER);
    while (atomic_exchange(&guard->in_progress, true)) {
        rb_refuse_hidden_wait("__cxa_guard_acquire", RB_CALLER_ADDRESS);
        rb_syscall(SYS_sched_yield);
    }
    if (!self)
        rb_hidden_acquire(guard);
    if (guard->done) {
        guard->in_progress = false;
        return 0;
    }
    if (self)
        begin(self);
    return 1;
}

static void leave_guard(struct guard *guard, bool done, uintptr_t caller) {
    struct rb_thread *self = rb_self;
    if (self)
        rb_step(self, RB_OP_UNLOCK, (uintptr_t)guard, rb_site_at(caller));
    else
        rb_hidden_release(guard);
    guard->done = done;
    guard->in_progress = false;
    if (self)
        end(self);
}

RB_DEFINE_AS("__cxa_guard_release", void, guard_release, struct guard *guard) {
    leave_guard(guard, true, RB_CALLER_ADDRESS);
}

RB_DEFINE_AS("__cxa_guard_abort", void, guard_abort, struct guard *guard) {
    leave_guard(guard, false, RB_CALLER_ADDRESS);
}
