// seeds: 20
// A timer on CPU time fires while a thread computes, and not while all sleep.
#include "../both.h"

#include <assert.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

static atomic_int ticks;

static void tick(int number) {
    ticks++;
}

static void compute(void) {
    while (ticks == 0)
        continue;
}

int main(void) {
    signal(SIGPROF, tick);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 10000}, NULL);
    sleep(2);
    assert(ticks == 0);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 10}, NULL);
    run_both(compute, idle);
}
