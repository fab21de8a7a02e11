/* The calls that send a signal. */
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/sync/sync.h"

#include <stdlib.h>
#include <unistd.h>

struct sending {
    int signal;
    int code;
    union sigval value;
    uintptr_t caller;
};

static bool is_valid(int signal) {
    return signal > 0 && signal < NSIG && !(rb_signal_bit(signal) & RB_SIGNALS_OF_GLIBC);
}

/* The event of sending. */
static siginfo_t await_sending(struct sending sending, bool is_for_itself) {
    struct rb_thread *self = rb_self;
    rb_site site = rb_site_at(sending.caller);
    if (!self)
        rb_refuse("%s sends a signal where no thread is controlled; send it from main",
                  rb_module_name(site));
    rb_announce(self, RB_OP_SIGNAL, RB_SIGNAL_OBJECT(sending.signal), site);
    if (!is_for_itself)
        rb_conflict_with_all(self);
    rb_point(self);
    rb_spin_changed(self);
    siginfo_t info = {.si_signo = sending.signal, .si_code = sending.code};
    info.si_pid = rb_process_id();
    info.si_uid = getuid();
    info.si_value = sending.value;
    return info;
}

/* `receiver` is NULL for the process. Each of these returns 0 or an error number. */
static int send_here(struct rb_thread *receiver, struct sending sending) {
    if (!is_valid(sending.signal))
        return sending.signal ? EINVAL : 0;
    siginfo_t info = await_sending(sending, receiver && receiver == rb_self);
    int error = rb_post_signal(rb_self, receiver, &info);
    rb_take_signals(rb_self, rb_site_at(sending.caller));
    return error;
}

static int deliver(uint32_t index, const siginfo_t *info) {
    const struct rb_member *member = &rb_members[index];
    if (member->state == RB_MEMBER_OUTSIDE)
        return (int)-rb_syscall(SYS_kill, member->real_id, info->si_signo);
    if (member->state == RB_MEMBER_CONTROLLED && info->si_signo)
        rb_mail(index, info);
    return member->state == RB_MEMBER_REAPED ? ESRCH : 0;
}

static int send_to_member(uint32_t index, struct sending sending) {
    siginfo_t info = await_sending(sending, false);
    rb_release_to_others(rb_self);
    return deliver(index, &info);
}

static bool has_controlled_member(pid_t group) {
    for (uint32_t index = 0; index < rb_family.count; index++)
        if (rb_members[index].state == RB_MEMBER_CONTROLLED && rb_is_in_group(index, group))
            return true;
    return false;
}

/* Only the kernel can reach an uncontrolled child's own children, but it would reach all. */
static int send_to_group(pid_t group, struct sending sending) {
    siginfo_t info = await_sending(sending, false);
    rb_release_to_others(rb_self);
    if (!has_controlled_member(group))
        return (int)-rb_syscall(SYS_kill, -rb_real_id(group), sending.signal);
    for (uint32_t index = 0; index < rb_family.count; index++)
        if (index != rb_own_member && rb_is_in_group(index, group))
            deliver(index, &info);
    return rb_is_in_group(rb_own_member, group) ? send_here(NULL, sending) : 0;
}

/* Whether the caller is a child that has left the group of the first process. */
static bool has_own_group(void) {
    return rb_own_member && !rb_is_in_group(0, 0);
}

/* Returns -1 if the process is none of the schedule's. */
static int send_to_process(pid_t id, struct sending sending) {
    if (id > 0 && rb_is_own_id(id))
        return send_here(NULL, sending);
    uint32_t member = rb_member_with_id(abs(id));
    if (id ? member == RB_NONE : !has_own_group())
        return -1;
    if (sending.signal && !is_valid(sending.signal))
        return EINVAL;
    if (id <= 0)
        return send_to_group(-id, sending);
    return member == rb_own_member ? send_here(NULL, sending) : send_to_member(member, sending);
}

RB_INTERCEPTOR int raise(int signal) {
    if (!rb_is_controlled())
        return RB_REAL(raise)(signal);
    return rb_failure(
        send_here(rb_self, (struct sending){signal, SI_TKILL, .caller = RB_CALLER_ADDRESS}));
}

long rb_kill(const struct rb_system_call *call) {
    pid_t id = (pid_t)call->a[0];
    int signal = (int)call->a[1];
    if (signal && (id == -1 || (id == 0 && !has_own_group())))
        rb_refuse(
            "%s calls kill for a group of processes that includes racebench; name the process",
            rb_module_name(rb_site_at(call->caller)));
    int error = send_to_process(id, (struct sending){signal, SI_USER, .caller = call->caller});
    return error < 0 ? rb_pass_on(call) : -error;
}

RB_INTERCEPTOR int sigqueue(pid_t id, int signal, union sigval value) {
    int error =
        rb_is_controlled()
            ? send_to_process(id, (struct sending){signal, SI_QUEUE, value, RB_CALLER_ADDRESS})
            : -1;
    return error < 0 ? RB_REAL(sigqueue)(id, signal, value) : rb_failure(error);
}

static int send_to_thread(struct rb_thread *thread, struct sending sending) {
    return thread ? send_here(thread, sending) : ESRCH;
}

long rb_tgkill(const struct rb_system_call *call) {
    if (!rb_is_own_id((pid_t)call->a[0]))
        return rb_pass_on(call);
    return -send_to_thread(rb_thread_with_id((pid_t)call->a[1]),
                           (struct sending){(int)call->a[2], SI_TKILL, .caller = call->caller});
}

RB_INTERCEPTOR int pthread_kill(pthread_t handle, int signal) {
    if (!rb_is_controlled())
        return RB_REAL(pthread_kill)(handle, signal);
    return send_to_thread(rb_thread_of(handle),
                          (struct sending){signal, SI_TKILL, .caller = RB_CALLER_ADDRESS});
}

RB_INTERCEPTOR int pthread_sigqueue(pthread_t handle, int signal, union sigval value) {
    if (!rb_is_controlled())
        return RB_REAL(pthread_sigqueue)(handle, signal, value);
    return send_to_thread(rb_thread_of(handle),
                          (struct sending){signal, SI_QUEUE, value, RB_CALLER_ADDRESS});
}
