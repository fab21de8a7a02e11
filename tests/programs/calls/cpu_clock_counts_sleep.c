// A blocked thread uses no CPU time, and neither does its process.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <time.h>
#include <unistd.h>

static long reading(clockid_t clock) {
    struct timespec time;
    assert(clock_gettime(clock, &time) == 0);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void doze(void) {
    clockid_t own;
    pthread_getcpuclockid(pthread_self(), &own);
    long thread = reading(own), process = reading(CLOCK_PROCESS_CPUTIME_ID);
    usleep(300000);
    thread = reading(CLOCK_THREAD_CPUTIME_ID) - thread;
    assert(thread > 0 && thread < 100000000);
    assert(reading(CLOCK_PROCESS_CPUTIME_ID) - process < 100000000);
}

int main(void) {
    run_both(doze, doze);
}
