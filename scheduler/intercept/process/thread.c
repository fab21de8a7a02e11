/* Creating, joining, detaching and naming threads, and their keys. */
#include "scheduler/decide/choice.h"
#include "scheduler/intercept/process/cleanup.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/life.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"

#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>

struct wishes {
    size_t stack_size;
    bool detached;
};

/* A stack of the program's own is not used, only its size. */
static struct wishes wishes_of(const pthread_attr_t *attributes) {
    void *stack;
    struct wishes wishes = {0};
    int state = PTHREAD_CREATE_JOINABLE;
    /* Unlike pthread_attr_getstacksize, this gives 0 and not this machine's default. */
    if (attributes) {
        pthread_attr_getstack(attributes, &stack, &wishes.stack_size);
        pthread_attr_getdetachstate(attributes, &state);
    }
    wishes.detached = state == PTHREAD_CREATE_DETACHED;
    return wishes;
}

int rb_create(struct rb_thread *self, pthread_t *handle, const pthread_attr_t *attributes,
              void *(*routine)(void *), void *argument, rb_site site) {
    struct wishes wishes = wishes_of(attributes);
    if (rb_unlikely(rb_config.faults) && rb_sees_calls_from(rb_code_address(site)) &&
        rb_call_fails(self, RB_FAULT_THREAD))
        return EAGAIN;
    rb_step(self, RB_OP_CREATE, RB_THREAD_TABLE_OBJECT, site);
    struct rb_thread *thread = rb_thread_create(self, routine, argument, wishes.stack_size);
    thread->life.detached = wishes.detached;
    rb_inherit_settings(thread, self, attributes);
    *handle = thread->carrier.handle;
    return 0;
}

RB_INTERCEPTOR int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                                  void *(*routine)(void *), void *argument) {
    if (rb_self)
        return rb_create(rb_self, handle, attributes, routine, argument, RB_CALLER);
    if (!rb_is_controlled()) {
        if (rb_process.mode == RB_MODE_FORKED)
            rb_refuse("a child that is not controlled starts a thread, which cannot be scheduled; "
                      "fork after the snapshot, outside any opaque call, and without --tsan");
        rb_threads.native++;
        return RB_REAL(pthread_create)(handle, attributes, routine, argument);
    }
    if (rb_is_scheduling())
        rb_refuse("%s starts a thread inside an opaque call, where it cannot be scheduled; make it "
                  "use one thread",
                  rb_module_name(RB_CALLER));
    struct wishes wishes = wishes_of(attributes);
    rb_defer_thread(handle, routine, argument, wishes.stack_size, wishes.detached, RB_CALLER);
    return 0;
}

static struct rb_thread *joined_by(const struct rb_thread *thread) {
    return rb_threads.all[thread->address - RB_THREAD_OBJECT(0)];
}

static bool has_finished(const struct rb_thread *thread) {
    return joined_by(thread)->next.state == RB_THREAD_FINISHED;
}

static const struct rb_wait join_wait = {"to join a thread", has_finished, joined_by,
                                         RB_BY_CANCELLATION};

/* Checked before the event and after it, since another thread may join or detach meanwhile. */
static struct rb_thread *joinable(struct rb_thread *thread, const char *verb, rb_site site) {
    if (!thread || thread->life.retired || thread->life.detached)
        rb_fail(RB_MISUSE, site, verb, "%s %s a thread that is detached, or joined, or never was",
                rb_thread_name(rb_self).text, verb);
    return thread;
}

int rb_join(struct rb_thread *self, pthread_t handle, void **result, uint64_t deadline,
            rb_site site) {
    if (rb_thread_of(handle) == self)
        return EDEADLK;
    struct rb_thread *thread = joinable(rb_thread_of(handle), "joins", site);
    rb_announce(self, RB_OP_JOIN, RB_THREAD_OBJECT(rb_number(thread)), site);
    if (!rb_point_when(self, &join_wait, deadline))
        return deadline ? rb_wait_error(self) : ETIMEDOUT;
    joinable(thread, "joins", site);
    rb_acquire(self, self->object);
    rb_spin_changed(self);
    if (result)
        *result = thread->life.result;
    rb_thread_retire(thread);
    return 0;
}

RB_INTERCEPTOR int pthread_join(pthread_t handle, void **result) {
    if (rb_self)
        return rb_join(rb_self, handle, result, RB_FOREVER, RB_CALLER);
    rb_refuse_hidden_wait("pthread_join", RB_CALLER_ADDRESS);
    return RB_REAL(pthread_join)(handle, result);
}

RB_INTERCEPTOR int pthread_tryjoin_np(pthread_t handle, void **result) {
    if (!rb_self)
        return RB_REAL(pthread_tryjoin_np)(handle, result);
    int error = rb_join(rb_self, handle, result, 0, RB_CALLER);
    return error == ETIMEDOUT || error == EDEADLK ? EBUSY : error;
}

static int join_until(pthread_t handle, void **result, clockid_t clock,
                      const struct timespec *until, rb_site site) {
    if (!rb_is_wait_clock(clock))
        return EINVAL;
    return rb_join(rb_self, handle, result, until ? rb_deadline_at(clock, until) : RB_FOREVER,
                   site);
}

RB_INTERCEPTOR int pthread_timedjoin_np(pthread_t handle, void **result,
                                        const struct timespec *until) {
    if (!rb_self)
        return RB_REAL(pthread_timedjoin_np)(handle, result, until);
    return join_until(handle, result, CLOCK_REALTIME, until, RB_CALLER);
}

RB_INTERCEPTOR int pthread_clockjoin_np(pthread_t handle, void **result, clockid_t clock,
                                        const struct timespec *until) {
    if (!rb_self)
        return RB_REAL(pthread_clockjoin_np)(handle, result, clock, until);
    return join_until(handle, result, clock, until, RB_CALLER);
}

int rb_detach(struct rb_thread *self, pthread_t handle, rb_site site) {
    struct rb_thread *thread = joinable(rb_thread_of(handle), "detaches", site);
    rb_step(self, RB_OP_OTHER, RB_THREAD_OBJECT(rb_number(thread)), site);
    joinable(thread, "detaches", site)->life.detached = true;
    if (thread->next.state == RB_THREAD_FINISHED)
        rb_thread_retire(thread);
    return 0;
}

RB_INTERCEPTOR int pthread_detach(pthread_t handle) {
    if (rb_self)
        return rb_detach(rb_self, handle, RB_CALLER);
    /* A deferred thread that stays joinable only keeps its slot. */
    return rb_is_controlled() ? 0 : RB_REAL(pthread_detach)(handle);
}

RB_INTERCEPTOR void pthread_exit(void *result) {
    if (rb_self) {
        rb_self->life.result = result;
        rb_self->cancellation.disabled = true;
        rb_self->signals.asynchronous = 0;
        rb_self->signals.fault = NULL;
    }
    RB_REAL(pthread_exit)(result);
    __builtin_unreachable();
}

long rb_sched_yield(const struct rb_system_call *call) {
    rb_step(call->self, RB_OP_YIELD, 0, call->site);
    return 0;
}

enum { NAME_ROOM = sizeof(struct rb_settings){0}.name };

static void get_name(const struct rb_thread *thread, char name[NAME_ROOM]) {
    snprintf(name, NAME_ROOM, "%.*s", NAME_ROOM - 1,
             thread && thread->settings.is_named ? thread->settings.name
                                                 : program_invocation_short_name);
}

RB_INTERCEPTOR int pthread_setname_np(pthread_t handle, const char *name) {
    if (!rb_is_controlled())
        return RB_REAL(pthread_setname_np)(handle, name);
    if (strlen(name) >= NAME_ROOM)
        return ERANGE;
    if (rb_is_scheduling() && rb_thread_of(handle))
        rb_set_thread_name(rb_thread_of(handle), name);
    return 0;
}

RB_INTERCEPTOR int pthread_getname_np(pthread_t handle, char *name, size_t size) {
    if (!rb_is_scheduling())
        return RB_REAL(pthread_getname_np)(handle, name, size);
    if (size < NAME_ROOM)
        return ERANGE;
    get_name(rb_thread_of(handle), name);
    rb_access_text_for(RB_CALLER_ADDRESS, name, size, RB_WRITES);
    return 0;
}

long rb_prctl(const struct rb_system_call *call) {
    char name[NAME_ROOM];
    if ((int)call->a[0] == PR_GET_NAME) {
        rb_access_for(call->caller, (char *)call->a[1], NAME_ROOM, RB_WRITES);
        get_name(call->self, (char *)call->a[1]);
    } else if ((int)call->a[0] == PR_SET_NAME) {
        rb_access_text_for(call->caller, (const char *)call->a[1], NAME_ROOM - 1, 0);
        snprintf(name, sizeof name, "%.*s", NAME_ROOM - 1, (const char *)call->a[1]);
        rb_set_thread_name(call->self, name);
    } else if ((int)call->a[0] == PR_SET_PDEATHSIG && rb_own_member) {
        rb_me->parent_death_signal = (int)call->a[1];
    } else {
        return rb_pass_on(call);
    }
    return 0;
}

RB_INTERCEPTOR int pthread_getattr_np(pthread_t handle, pthread_attr_t *attributes) {
    const struct rb_thread *thread = rb_is_scheduling() ? rb_thread_of(handle) : NULL;
    if (!thread)
        return RB_REAL(pthread_getattr_np)(handle, attributes);
    struct rb_extent memory = rb_slot_memory(thread->carrier.slot, thread->carrier.stack_size);
    if (thread->life.wanted_stack && thread->life.wanted_stack < thread->carrier.stack_size) {
        memory.end = rb_slot_stack_top(thread->carrier.slot);
        memory.start = memory.end - thread->life.wanted_stack;
    }
    pthread_attr_init(attributes);
    pthread_attr_setstack(attributes, (void *)memory.start, memory.end - memory.start);
    return pthread_attr_setdetachstate(attributes, thread->life.detached ? PTHREAD_CREATE_DETACHED
                                                                         : PTHREAD_CREATE_JOINABLE);
}

/* The values of keys are glibc's business, but their destructors must run under the schedule. */
RB_INTERCEPTOR int pthread_key_create(pthread_key_t *key, void (*destructor)(void *)) {
    int error = RB_REAL(pthread_key_create)(key, rb_is_controlled() ? NULL : destructor);
    if (!error && rb_is_controlled())
        rb_set_key_destructor(*key, destructor);
    return error;
}

RB_INTERCEPTOR int pthread_key_delete(pthread_key_t key) {
    int error = RB_REAL(pthread_key_delete)(key);
    if (!error && rb_is_controlled())
        rb_set_key_destructor(key, NULL);
    return error;
}
