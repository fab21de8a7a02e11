/* The machine has --cpus CPUs. Affinity and priority are accepted and mean nothing, since the
 * strategy says who runs, and the kernel knows no fiber. */
#include "scheduler/intercept/process/identity.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

RB_INTERCEPTOR long sysconf(int name) {
    bool counts_cpus = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
    return rb_is_controlled() && counts_cpus ? rb_config.cpus : RB_REAL(sysconf)(name);
}

RB_INTERCEPTOR int get_nprocs(void) {
    return rb_is_controlled() ? (int)rb_config.cpus : RB_REAL(get_nprocs)();
}

RB_INTERCEPTOR int get_nprocs_conf(void) {
    return rb_is_controlled() ? (int)rb_config.cpus : RB_REAL(get_nprocs_conf)();
}

static unsigned current_cpu(void) {
    return rb_is_scheduling() ? rb_number(rb_now.thread) % rb_config.cpus : 0;
}

RB_INTERCEPTOR int sched_getcpu(void) {
    return rb_is_controlled() ? (int)current_cpu() : RB_REAL(sched_getcpu)();
}

long rb_getcpu(const struct rb_system_call *call) {
    if (call->a[0])
        *(unsigned *)call->a[0] = current_cpu();
    if (call->a[1])
        *(unsigned *)call->a[1] = 0;
    return 0;
}

static int list_cpus(size_t size, cpu_set_t *set) {
    if (size < CPU_ALLOC_SIZE(rb_config.cpus))
        return EINVAL;
    memset(set, 0, size);
    for (size_t cpu = 0; cpu < rb_config.cpus; cpu++)
        CPU_SET_S(cpu, size, set);
    return 0;
}

RB_INTERCEPTOR int pthread_getaffinity_np(pthread_t handle, size_t size, cpu_set_t *set) {
    return rb_is_controlled() ? list_cpus(size, set)
                              : RB_REAL(pthread_getaffinity_np)(handle, size, set);
}

RB_INTERCEPTOR int sched_getaffinity(pid_t id, size_t size, cpu_set_t *set) {
    if (!rb_is_own_id(id))
        return RB_REAL(sched_getaffinity)(id, size, set);
    return rb_failure(list_cpus(size, set));
}

RB_INTERCEPTOR int pthread_setaffinity_np(pthread_t handle, size_t size, const cpu_set_t *set) {
    return rb_is_controlled() ? 0 : RB_REAL(pthread_setaffinity_np)(handle, size, set);
}

long rb_get_affinity(const struct rb_system_call *call) {
    if (!rb_is_own_id((pid_t)call->a[0]))
        return rb_pass_on(call);
    return list_cpus((size_t)call->a[1], (void *)call->a[2]) ? -EINVAL : call->a[1];
}

long rb_set_affinity(const struct rb_system_call *call) {
    return rb_is_own_id((pid_t)call->a[0]) ? 0 : rb_pass_on(call);
}

RB_INTERCEPTOR int pthread_setschedparam(pthread_t handle, int policy,
                                         const struct sched_param *priority) {
    return rb_is_controlled() ? 0 : RB_REAL(pthread_setschedparam)(handle, policy, priority);
}

RB_INTERCEPTOR int pthread_getschedparam(pthread_t handle, int *policy,
                                         struct sched_param *priority) {
    if (!rb_is_controlled())
        return RB_REAL(pthread_getschedparam)(handle, policy, priority);
    *policy = SCHED_OTHER;
    *priority = (struct sched_param){0};
    return 0;
}

RB_INTERCEPTOR int pthread_setschedprio(pthread_t handle, int priority) {
    return rb_is_controlled() ? 0 : RB_REAL(pthread_setschedprio)(handle, priority);
}

RB_INTERCEPTOR int sched_setscheduler(pid_t id, int policy, const struct sched_param *priority) {
    return rb_is_own_id(id) ? 0 : RB_REAL(sched_setscheduler)(id, policy, priority);
}

RB_INTERCEPTOR int sched_getscheduler(pid_t id) {
    return rb_is_own_id(id) ? SCHED_OTHER : RB_REAL(sched_getscheduler)(id);
}

RB_INTERCEPTOR int sched_setparam(pid_t id, const struct sched_param *priority) {
    return rb_is_own_id(id) ? 0 : RB_REAL(sched_setparam)(id, priority);
}

RB_INTERCEPTOR int sched_getparam(pid_t id, struct sched_param *priority) {
    if (!rb_is_own_id(id))
        return RB_REAL(sched_getparam)(id, priority);
    *priority = (struct sched_param){0};
    return 0;
}

RB_INTERCEPTOR int setpriority(__priority_which_t which, id_t id, int niceness) {
    bool own = which == PRIO_PROCESS && rb_is_own_id((pid_t)id);
    return own ? 0 : RB_REAL(setpriority)(which, id, niceness);
}

RB_INTERCEPTOR int getpriority(__priority_which_t which, id_t id) {
    return which == PRIO_PROCESS && rb_is_own_id((pid_t)id) ? 0 : RB_REAL(getpriority)(which, id);
}

RB_INTERCEPTOR int nice(int increase) {
    return rb_is_controlled() ? 0 : RB_REAL(nice)(increase);
}

RB_INTERCEPTOR int pthread_getcpuclockid(pthread_t handle, clockid_t *clock) {
    if (!rb_is_controlled())
        return RB_REAL(pthread_getcpuclockid)(handle, clock);
    *clock = CLOCK_THREAD_CPUTIME_ID;
    return 0;
}
