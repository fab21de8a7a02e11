/* A thread's name, affinity and policy, and what a new thread inherits of them. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <sched.h>
#include <string.h>
#include <sys/prctl.h>

/* Machines have different CPUs, so sets are shown only as they compare with these. */
static cpu_set_t all_cpus, one_cpu;
static const cpu_set_t no_cpu;

static struct settings {
    char name[32];
    cpu_set_t cpus;
    int policy;
} seen;

static void begin(void) {
    CALL(pthread_setname_np(pthread_self(), "director"));
    CALL(sched_getaffinity(0, sizeof all_cpus, &all_cpus));
    int first = 0;
    while (!CPU_ISSET(first, &all_cpus))
        first++;
    CPU_SET(first, &one_cpu);
}

static void look(void) {
    struct sched_param priority;
    memset(&seen, 0, sizeof seen);
    pthread_getname_np(pthread_self(), seen.name, sizeof seen.name);
    pthread_getaffinity_np(pthread_self(), sizeof seen.cpus, &seen.cpus);
    sched_getparam(0, &priority);
    seen.policy = sched_getscheduler(0);
}

static const char *some_name(void) {
    return PICK_TEXT("", "worker", "fifteen letters", "sixteen letters!");
}

static _Thread_local const cpu_set_t *expected_cpus;

static void set_affinity(void) {
    const cpu_set_t *cpus =
        PICK_OF(const cpu_set_t *, "all, one, none", &all_cpus, &one_cpu, &no_cpu);
    long error = below(2) ? CALL(sched_setaffinity(0, sizeof *cpus, cpus))
                          : CALL(pthread_setaffinity_np(pthread_self(), sizeof *cpus, cpus));
    if (!error)
        expected_cpus = cpus;
}

static void step(void) {
    /* Real-time policies, and the way back from SCHED_IDLE, need privileges. */
    struct sched_param priority = {0};
    switch (below(9)) {
    case 0:
        CALL(pthread_setname_np(pthread_self(), some_name()));
        break;
    case 1:
        CALL(prctl(PR_SET_NAME, some_name()));
        break;
    case 2:
        CALL(pthread_getname_np(pthread_self(), seen.name, PICK(0, 15, 16, 32)));
        break;
    case 3:
        set_affinity();
        break;
    case 4:
        CALL(sched_getaffinity(0, PICK(0, 1, sizeof seen.cpus), &seen.cpus));
        break;
    case 5:
        priority.sched_priority = PICK(0, 0, 1, -1);
        CALL(sched_setscheduler(0, PICK(SCHED_OTHER, SCHED_BATCH, 99, -1), &priority));
        break;
    case 6:
        CALL(pthread_setschedprio(pthread_self(), PICK(0, 1, -1)));
        break;
    case 7:
        meanwhile(look);
        await_meanwhile();
        SHOW(strlen(seen.name));
        break;
    default:
        look();
        SHOW(strlen(seen.name));
        SHOW(seen.policy);
        SHOW(CPU_EQUAL(&seen.cpus, expected_cpus ? expected_cpus : &all_cpus));
        SHOW(CPU_ISSET(sched_getcpu(), &seen.cpus) != 0);
    }
}

FAMILY(setting, .begin = begin, .step = step);
