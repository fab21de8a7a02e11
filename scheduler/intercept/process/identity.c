/* Programs seed generators with their ids and hash them, so a replay needs the same ones. They also
 * name temporary files after the process, so schedules that run side by side need different ones.
 * The process's id therefore follows from the schedule's entropy. */
#include "scheduler/intercept/process/identity.h"

#include "scheduler/decide/choice.h"

#include <sys/wait.h>

enum {
    PROCESS_IDS = 5000000,
    PROCESS_ID_COUNT = 5000000 /* seven digits, as buffers expect */
};

pid_t rb_member_id(uint32_t member) {
    return PROCESS_IDS +
           (pid_t)((rb_schedule_entropy(true) % PROCESS_ID_COUNT + member) % PROCESS_ID_COUNT);
}

pid_t rb_process_id(void) {
    return rb_process.after_snapshot ? rb_member_id(rb_own_member) : (pid_t)rb_syscall(SYS_getpid);
}

/* The C library keeps the real id of a child that it has made for popen. */
uint32_t rb_member_with_id(pid_t id) {
    for (uint32_t member = rb_family.count; id > 0 && member-- > 0;)
        if (id == rb_member_id(member) ||
            (id == rb_members[member].real_id && rb_members[member].state != RB_MEMBER_REAPED))
            return member;
    return RB_NONE;
}

pid_t rb_real_id(pid_t id) {
    uint32_t member = rb_member_with_id(id);
    return member != RB_NONE        ? rb_members[member].real_id
           : id && rb_is_own_id(id) ? (pid_t)rb_syscall(SYS_getpid)
                                    : id;
}

pid_t rb_visible_id(pid_t real) {
    uint32_t member = rb_member_with_id(real);
    return member != RB_NONE                ? rb_member_id(member)
           : real == rb_syscall(SYS_getpid) ? rb_process_id()
                                            : real;
}

/* Groups are the kernel's, which knows that of a process until it is reaped. */
bool rb_is_in_group(uint32_t member, pid_t group) {
    return rb_members[member].state != RB_MEMBER_REAPED &&
           rb_syscall(SYS_getpgid, rb_members[member].real_id) ==
               (group ? rb_real_id(group) : rb_syscall(SYS_getpgid, 0));
}

/* Both arguments of setpgid are ids, and the other calls ignore those that they lack. */
long rb_on_real_ids(const struct rb_system_call *call) {
    long result = rb_pass_on(&(struct rb_system_call){
        call->number, .a = {rb_real_id((pid_t)call->a[0]), rb_real_id((pid_t)call->a[1])}});
    return rb_visible_id((pid_t)result);
}

long rb_get_parent_id(const struct rb_system_call *call) {
    if (!rb_own_member)
        return rb_pass_on(call);
    return rb_members[rb_me->parent].state < RB_MEMBER_ENDED ? rb_member_id(rb_me->parent) : 1;
}

static pid_t id_of(const struct rb_thread *thread) {
    return thread && thread != rb_threads.main ? RB_FIRST_THREAD_ID + (pid_t)thread->life.id
                                               : rb_process_id();
}

long rb_get_id(const struct rb_system_call *call) {
    return id_of(call->number == SYS_gettid ? rb_now.thread : NULL);
}

RB_DEFINE_AS("pthread_gettid_np", pid_t, id_by_handle, pthread_t handle) {
    /* A program that probes for this function finds ours, also before glibc 2.42. */
    pid_t (*real)(pthread_t) = RB_REAL_AS("pthread_gettid_np", id_by_handle);
    if (!rb_is_controlled())
        return real ? real(handle) : -1;
    const struct rb_thread *thread = rb_thread_of(handle);
    return thread && thread->next.state != RB_THREAD_FINISHED ? id_of(thread) : -1;
}

struct rb_thread *rb_thread_with_id(pid_t id) {
    if (!rb_is_scheduling())
        return NULL;
    struct rb_thread *thread = rb_thread_with_global_id((uint32_t)id - RB_FIRST_THREAD_ID);
    if (!thread || thread == rb_threads.main)
        return id == rb_process_id() ? rb_threads.main : NULL;
    return thread->next.state == RB_THREAD_FINISHED ? NULL : thread;
}

bool rb_is_own_id(pid_t id) {
    return rb_is_controlled() && (id == 0 || rb_thread_with_id(id) || id == rb_process_id());
}

bool rb_has_strays;

bool rb_has_outsiders(void) {
    for (uint32_t member = 0; member < rb_family.count; member++)
        if (rb_members[member].state == RB_MEMBER_OUTSIDE)
            return true;
    siginfo_t child;
    return rb_has_strays &&
           rb_syscall(SYS_waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != -ECHILD;
}
