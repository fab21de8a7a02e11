/* The machine has --cpus CPUs. A thread's affinity and priority are kept and read back, with the
 * rights of root, and change nothing else: the strategy says who runs. */
#include "scheduler/base/lifetime.h"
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

/* NULL if the id is another process's. A library's constructor runs before there is any thread. */
static struct rb_settings *settings_of_id(pid_t id) {
    static RB_TABLE struct rb_settings early;
    if (!rb_is_own_id(id))
        return NULL;
    if (!rb_is_scheduling())
        return &early;
    return &(id ? rb_thread_with_id(id) : rb_now.thread)->settings;
}

static struct rb_settings *settings_of(pthread_t handle) {
    struct rb_thread *thread = rb_is_scheduling() ? rb_thread_of(handle) : NULL;
    return thread ? &thread->settings : settings_of_id(0);
}

/* ---- Affinity ---- */

static bool may_use(const struct rb_settings *settings, size_t cpu) {
    return cpu < rb_config.cpus && !(settings->excluded_cpus[cpu / 64] >> cpu % 64 & 1);
}

static unsigned current_cpu(void) {
    unsigned cpu = rb_is_scheduling() ? rb_number(rb_now.thread) % rb_config.cpus : 0;
    while (!may_use(settings_of_id(0), cpu))
        cpu = (cpu + 1) % rb_config.cpus;
    return cpu;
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

static int list_cpus(const struct rb_settings *settings, size_t size, cpu_set_t *set) {
    if (size < CPU_ALLOC_SIZE(rb_config.cpus) || size % sizeof(long))
        return EINVAL;
    memset(set, 0, size);
    for (size_t cpu = 0; cpu < rb_config.cpus; cpu++)
        if (may_use(settings, cpu))
            CPU_SET_S(cpu, size, set);
    return 0;
}

static int choose_cpus(struct rb_settings *settings, size_t size, const cpu_set_t *set) {
    uint64_t excluded[RB_COUNT(settings->excluded_cpus)] = {0};
    bool any = false;
    for (size_t cpu = 0; cpu < rb_config.cpus; cpu++) {
        bool is_chosen = cpu / 8 < size && ((const uint8_t *)set)[cpu / 8] >> cpu % 8 & 1;
        excluded[cpu / 64] |= (uint64_t)!is_chosen << cpu % 64;
        any |= is_chosen;
    }
    if (any)
        memcpy(settings->excluded_cpus, excluded, sizeof excluded);
    else if (CPU_COUNT_S(size, set))
        rb_warn("a thread cannot be pinned to a CPU beyond the %u that the program is told of; if "
                "it counts on more, raise --cpus",
                rb_config.cpus);
    return any ? 0 : EINVAL;
}

RB_INTERCEPTOR int pthread_getaffinity_np(pthread_t handle, size_t size, cpu_set_t *set) {
    return rb_is_controlled() ? list_cpus(settings_of(handle), size, set)
                              : RB_REAL(pthread_getaffinity_np)(handle, size, set);
}

RB_INTERCEPTOR int pthread_setaffinity_np(pthread_t handle, size_t size, const cpu_set_t *set) {
    return rb_is_controlled() ? choose_cpus(settings_of(handle), size, set)
                              : RB_REAL(pthread_setaffinity_np)(handle, size, set);
}

RB_INTERCEPTOR int sched_getaffinity(pid_t id, size_t size, cpu_set_t *set) {
    rb_access_for(RB_CALLER_ADDRESS, set, size, RB_WRITES);
    return rb_is_own_id(id) ? rb_failure(list_cpus(settings_of_id(id), size, set))
                            : RB_REAL(sched_getaffinity)(id, size, set);
}

long rb_get_affinity(const struct rb_system_call *call) {
    const struct rb_settings *settings = settings_of_id((pid_t)call->a[0]);
    if (!settings)
        return rb_pass_on(call);
    return list_cpus(settings, (size_t)call->a[1], (void *)call->a[2]) ? -EINVAL : call->a[1];
}

long rb_set_affinity(const struct rb_system_call *call) {
    struct rb_settings *settings = settings_of_id((pid_t)call->a[0]);
    return settings ? -choose_cpus(settings, (size_t)call->a[1], (void *)call->a[2])
                    : rb_pass_on(call);
}

/* ---- Policies and priorities ---- */

static int choose_policy(struct rb_settings *settings, int policy, int priority) {
    int kind = policy & ~SCHED_RESET_ON_FORK;
    bool is_real_time = kind == SCHED_FIFO || kind == SCHED_RR;
    bool is_usual = kind == SCHED_OTHER || kind == SCHED_BATCH || kind == SCHED_IDLE;
    if (is_real_time ? priority < 1 || priority > 99 : !is_usual || priority != 0)
        return EINVAL;
    settings->policy = policy;
    settings->priority = priority;
    return 0;
}

static bool has_ended(pthread_t handle) {
    const struct rb_thread *thread = rb_is_scheduling() ? rb_thread_of(handle) : NULL;
    return rb_is_scheduling() && (!thread || thread->next.state == RB_THREAD_FINISHED);
}

RB_INTERCEPTOR int pthread_setschedparam(pthread_t handle, int policy,
                                         const struct sched_param *priority) {
    if (!rb_is_controlled())
        return RB_REAL(pthread_setschedparam)(handle, policy, priority);
    return has_ended(handle) ? ESRCH
                             : choose_policy(settings_of(handle), policy, priority->sched_priority);
}

RB_INTERCEPTOR int pthread_setschedprio(pthread_t handle, int priority) {
    if (!rb_is_controlled())
        return RB_REAL(pthread_setschedprio)(handle, priority);
    if (has_ended(handle))
        return ESRCH;
    /* glibc leaves the error in errno too. */
    int error = choose_policy(settings_of(handle), settings_of(handle)->policy, priority);
    return error ? errno = error : 0;
}

RB_INTERCEPTOR int pthread_getschedparam(pthread_t handle, int *policy,
                                         struct sched_param *priority) {
    if (!rb_is_controlled())
        return RB_REAL(pthread_getschedparam)(handle, policy, priority);
    if (has_ended(handle))
        return ESRCH;
    *policy = settings_of(handle)->policy;
    priority->sched_priority = settings_of(handle)->priority;
    return 0;
}

long rb_set_policy(const struct rb_system_call *call) {
    struct rb_settings *settings = settings_of_id((pid_t)call->a[0]);
    bool keeps_policy = call->number == SYS_sched_setparam;
    const struct sched_param *priority = (void *)call->a[keeps_policy ? 1 : 2];
    if (!settings || !priority)
        return settings ? -EINVAL : rb_pass_on(call);
    return -choose_policy(settings, keeps_policy ? settings->policy : (int)call->a[1],
                          priority->sched_priority);
}

long rb_get_policy(const struct rb_system_call *call) {
    const struct rb_settings *settings = settings_of_id((pid_t)call->a[0]);
    if (!settings || call->number == SYS_sched_getscheduler)
        return settings ? settings->policy : rb_pass_on(call);
    if (!call->a[1])
        return -EINVAL;
    ((struct sched_param *)call->a[1])->sched_priority = settings->priority;
    return 0;
}

/* NULL unless the call is about one of the program's threads. */
static int *niceness_of(long which, long id) {
    struct rb_settings *settings = (int)which == PRIO_PROCESS ? settings_of_id((pid_t)id) : NULL;
    return settings ? &settings->niceness : NULL;
}

static int clamp_niceness(long niceness) {
    return (int)RB_MAX(PRIO_MIN, RB_MIN(niceness, PRIO_MAX - 1));
}

long rb_set_niceness(const struct rb_system_call *call) {
    int *niceness = niceness_of(call->a[0], call->a[1]);
    if (!niceness)
        return rb_pass_on(call);
    *niceness = clamp_niceness((int)call->a[2]);
    return 0;
}

/* The kernel's answer is never negative. */
long rb_get_niceness(const struct rb_system_call *call) {
    const int *niceness = niceness_of(call->a[0], call->a[1]);
    return niceness ? PRIO_MAX - *niceness : rb_pass_on(call);
}

RB_INTERCEPTOR int getpriority(__priority_which_t which, id_t id) {
    const int *niceness = niceness_of(which, id);
    return niceness ? *niceness : RB_REAL(getpriority)(which, id);
}

RB_INTERCEPTOR int nice(int increase) {
    int *niceness = niceness_of(PRIO_PROCESS, 0);
    return niceness ? *niceness = clamp_niceness((long)*niceness + increase)
                    : RB_REAL(nice)(increase);
}

void rb_inherit_settings(struct rb_thread *thread, const struct rb_thread *creator,
                         const pthread_attr_t *attributes) {
    thread->settings = creator->settings;
    if (!attributes)
        return;
    /* Attributes that name no CPUs give all that a set can hold. */
    cpu_set_t set;
    if (pthread_attr_getaffinity_np(attributes, sizeof set, &set) == 0 &&
        CPU_COUNT(&set) < CPU_SETSIZE)
        choose_cpus(&thread->settings, sizeof set, &set);
    int inherits, policy;
    struct sched_param priority;
    pthread_attr_getinheritsched(attributes, &inherits);
    pthread_attr_getschedpolicy(attributes, &policy);
    pthread_attr_getschedparam(attributes, &priority);
    if (inherits == PTHREAD_EXPLICIT_SCHED)
        choose_policy(&thread->settings, policy, priority.sched_priority);
}
