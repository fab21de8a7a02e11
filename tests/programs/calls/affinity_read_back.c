// A thread reads back the affinity and the nice value that it set, and no other thread does.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

static int cpu_count(void) {
    cpu_set_t set;
    assert(pthread_getaffinity_np(pthread_self(), sizeof set, &set) == 0);
    return CPU_COUNT(&set);
}

static void expect_pinned(void) {
    assert(cpu_count() == 1 && sched_getcpu() == 0 && getpriority(PRIO_PROCESS, gettid()) == 19);
}

static void pin(void) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(0, &set);
    assert(pthread_setaffinity_np(pthread_self(), sizeof set, &set) == 0);
    assert(setpriority(PRIO_PROCESS, gettid(), 19) == 0);
    run_both(expect_pinned, expect_pinned);
}

int main(void) {
    int count = cpu_count();
    run_both(pin, idle);
    assert(cpu_count() == count && getpriority(PRIO_PROCESS, 0) != 19);
}
