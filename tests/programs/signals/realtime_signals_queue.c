// Real-time signals are queued, in order, each with its value.
#define _GNU_SOURCE
#include "../both.h"
#include "handle.h"

#include <assert.h>

static void take(void) {
    sigset_t set = set_of(SIGRTMIN);
    for (int value = 1; value <= 2; value++) {
        siginfo_t info;
        assert(sigwaitinfo(&set, &info) == SIGRTMIN && info.si_value.sival_int == value);
    }
}

int main(void) {
    mask(SIG_BLOCK, SIGRTMIN);
    pthread_t thread = start(take);
    for (int value = 1; value <= 2; value++)
        pthread_sigqueue(thread, SIGRTMIN, (union sigval){.sival_int = value});
    return pthread_join(thread, NULL);
}
