/* Programs seed generators with their ids and hash them, so a replay needs the same ones. They also
 * name temporary files after the process, so schedules that run side by side need different ones.
 * The process's id therefore follows from the schedule's entropy. */
#include "scheduler/intercept/process/identity.h"

#include "scheduler/decide/choice.h"

enum {
    PROCESS_IDS = 5000000,
    PROCESS_ID_COUNT = 5000000 /* seven digits, as buffers expect */
};

pid_t rb_process_id(void) {
    return rb_process.after_snapshot
               ? PROCESS_IDS + (pid_t)(rb_schedule_entropy(true) % PROCESS_ID_COUNT)
               : (pid_t)rb_syscall(SYS_getpid);
}

static pid_t id_of(const struct rb_thread *thread) {
    return thread && rb_number(thread) ? RB_FIRST_THREAD_ID + (pid_t)rb_number(thread)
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
    uint32_t number = (uint32_t)id - RB_FIRST_THREAD_ID;
    if (!rb_is_scheduling())
        return NULL;
    if (number == 0 || number >= rb_threads.count)
        return id == rb_process_id() ? rb_threads.all[0] : NULL;
    struct rb_thread *thread = rb_threads.all[number];
    return thread->next.state == RB_THREAD_FINISHED ? NULL : thread;
}

bool rb_is_own_id(pid_t id) {
    return rb_is_controlled() && (id == 0 || rb_thread_with_id(id) || id == rb_process_id());
}
