// expect: deadlock
// The signal can come between the check of its flag and the pause.
#include "../both.h"
#include "handle.h"

#include <stdatomic.h>
#include <unistd.h>

static pthread_t waiter;
static atomic_bool has_come;

static void note(int number) {
    has_come = 1; // cause
}

static void notify(void) {
    pthread_kill(waiter, SIGUSR1); // cause
}

static void await(void) {
#ifdef FIXED
    sigset_t open = mask(SIG_BLOCK, SIGUSR1);
    while (!has_come)
        sigsuspend(&open);
#else
    while (!has_come) // cause
        pause();      // cause
#endif
}

int main(void) {
    handle(SIGUSR1, note, 0);
    waiter = pthread_self();
    run_both(notify, await);
}
