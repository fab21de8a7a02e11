/* The end of a child, as its parent hears of it: by a wait, or by SIGCHLD. */
#include "scheduler/core/clock.h"
#include "scheduler/intercept/children/children.h"
#include "scheduler/intercept/io/io.h"
#include "scheduler/intercept/process/identity.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/intercept/process/timer.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/step/sleepers.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILDREN RB_SIGNAL_OBJECT(SIGCHLD)

static siginfo_t news_of(uint32_t member) {
    int status = rb_members[member].status;
    siginfo_t info = {.si_signo = SIGCHLD, .si_code = WIFEXITED(status) ? CLD_EXITED : CLD_KILLED};
    info.si_pid = rb_member_id(member);
    info.si_uid = getuid();
    info.si_status = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    return info;
}

void rb_tell_parent(void) {
    rb_end_member();
    siginfo_t info = news_of(rb_own_member);
    if (rb_members[rb_me->parent].state == RB_MEMBER_CONTROLLED)
        rb_mail(rb_me->parent, &info);
}

void rb_catch_up(void) {
    rb_settle_stores();
    for (uint32_t i = 0; i < rb_me->letter_count; i++)
        rb_post_signal(NULL, NULL, &rb_me->letters[i]);
    rb_me->letter_count = 0;
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        rb_hear_wakes_of_others(rb_threads.all[i]);
        rb_recheck_thread(rb_threads.all[i]);
    }
}

/* ---- Children that are not controlled ---- */

/* The first of them that has really ended, or 0. */
static uint32_t ended_outsider(void) {
    for (uint32_t index = 1; index < rb_family.count; index++) {
        struct rb_member *member = &rb_members[index];
        siginfo_t info = {0};
        if (member->parent != rb_own_member || member->state != RB_MEMBER_OUTSIDE ||
            rb_syscall(SYS_waitid, P_PID, member->real_id, &info, WEXITED | WNOHANG | WNOWAIT) <
                0 ||
            !info.si_pid)
            continue;
        member->status =
            info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0) : info.si_status;
        return index;
    }
    return 0;
}

static void notice_end(struct rb_thread *kernel) {
    uint32_t member = ended_outsider();
    if (!member)
        return;
    rb_members[member].state = RB_MEMBER_ENDED;
    siginfo_t info = news_of(member);
    rb_acquire_from_others(kernel);
    rb_post_signal(kernel, NULL, &info);
    rb_note_news();
    rb_catch_up();
}

bool rb_await_outside(uint64_t nanoseconds) {
    enum { NAP_NS = 250000 };
    for (uint64_t waited = 0; rb_has_child(RB_MEMBER_OUTSIDE); waited += NAP_NS) {
        if (ended_outsider()) {
            rb_give_kernel_errand(notice_end);
            return true;
        }
        if (waited >= nanoseconds)
            break;
        rb_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS});
        if (nanoseconds != RB_FOREVER && rb_look_again())
            return true;
    }
    return false;
}

/* ---- Waits ---- */

static bool leaves_no_zombies(void) {
    const struct sigaction *action = rb_signal_action(SIGCHLD);
    return action->sa_handler == SIG_IGN || action->sa_flags & SA_NOCLDWAIT;
}

enum { STILL_RUNNING = 0, NO_CHILD = -ECHILD };

static bool is_wanted(uint32_t index, pid_t wanted) {
    return wanted > 0 ? index == rb_member_with_id(wanted)
                      : wanted == -1 || rb_is_in_group(index, -wanted);
}

/* The index of a child that has ended, or one of those two. `wanted` is as for waitpid. */
static long find_ended(pid_t wanted) {
    long found = NO_CHILD;
    for (uint32_t index = 1; index < rb_family.count; index++) {
        const struct rb_member *member = &rb_members[index];
        if (member->parent != rb_own_member || member->state == RB_MEMBER_REAPED ||
            !is_wanted(index, wanted))
            continue;
        if (member->state == RB_MEMBER_ENDED && !leaves_no_zombies())
            return index;
        found = member->state < RB_MEMBER_ENDED ? STILL_RUNNING : found;
    }
    return found;
}

static bool has_answer(const struct rb_thread *thread) {
    return find_ended((pid_t)thread->wait.data) != STILL_RUNNING;
}

/* Returns as find_ended does, or -EINTR. */
static long await_end(const struct rb_system_call *call, pid_t wanted, int options) {
    static const struct rb_wait child_wait = {"for a child process", has_answer,
                                              .endings = RB_BY_CANCELLATION | RB_BY_HANDLER |
                                                         RB_RESTARTABLE};
    struct rb_thread *self = call->self;
    rb_test_cancel(self);
    rb_announce(self, RB_OP_WAKE, CHILDREN, call->site);
    self->wait.data = (uintptr_t)wanted;
    if (!rb_point_when(self, &child_wait, options & WNOHANG ? 0 : RB_FOREVER))
        return options & WNOHANG ? STILL_RUNNING : -rb_wait_error(self);
    long index = find_ended(wanted);
    rb_acquire_from_others(self);
    if (index > 0 && !(options & WNOWAIT)) {
        rb_members[index].state = RB_MEMBER_REAPED;
        while (rb_syscall(SYS_wait4, rb_members[index].real_id) == -EINTR)
            continue;
        rb_spin_changed(self);
        rb_recheck(self->object);
    }
    return index;
}

static void store(const struct rb_system_call *call, long address, const void *value, size_t size) {
    rb_access_for(call->caller, (void *)address, size, RB_WRITES);
    if (address)
        memcpy((void *)address, value, size);
}

long rb_wait_for_child(const struct rb_system_call *call) {
    bool by_type = call->number == SYS_waitid;
    pid_t wanted = !by_type                    ? (pid_t)call->a[0]
                   : (int)call->a[0] == P_ALL  ? -1
                   : (int)call->a[0] == P_PGID ? -(pid_t)call->a[1]
                                               : (pid_t)call->a[1];
    if (!rb_family.count || (rb_has_strays && find_ended(wanted) == NO_CHILD))
        return rb_pass_on(call);
    long index = await_end(call, wanted, (int)call->a[by_type ? 3 : 2]);
    if (index < 0)
        return index;
    siginfo_t info = index ? news_of((uint32_t)index) : (siginfo_t){0};
    if (by_type) {
        store(call, call->a[2], &info, sizeof info);
        return 0;
    }
    if (index) {
        store(call, call->a[1], &rb_members[index].status, sizeof(int));
        store(call, call->a[3], &(struct rusage){0}, sizeof(struct rusage));
    }
    return index && wanted > 0 ? wanted : info.si_pid;
}
