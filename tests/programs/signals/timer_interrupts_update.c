// expect: assertion
// The handler of an interval timer can find two counts half updated.
#include "../both.h"
#include "handle.h"

#include <assert.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

static atomic_int begun, ended, ticks;

static void audit(int number) {
    assert(begun == ended); // cause
    ticks++;
}

static void update(void) {
#ifdef FIXED
    mask(SIG_BLOCK, SIGALRM);
#endif
    begun++; // cause
    usleep(300);
    ended++; // cause
    mask(SIG_UNBLOCK, SIGALRM);
}

static void work(void) {
    while (ticks < 3)
        update();
}

int main(void) {
    handle(SIGALRM, audit, 0);
    mask(SIG_BLOCK, SIGALRM);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    run_both(work, idle);
}
