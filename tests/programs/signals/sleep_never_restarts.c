// Even with SA_RESTART a handler ends poll and nanosleep, which tells how much time was left.
#include "../both.h"
#include "handle.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static pthread_t sleeper;
static atomic_bool is_awake;

static void take_sample(int number) {}

static void pester(void) {
    while (!is_awake) {
        pthread_kill(sleeper, SIGUSR1);
        usleep(10000);
    }
}

static void doze(void) {
    struct timespec left;
    assert(nanosleep(&(struct timespec){3600, 0}, &left) == -1 && errno == EINTR);
    assert(left.tv_sec > 3500 && left.tv_sec <= 3600);
    assert(poll(NULL, 0, -1) == -1 && errno == EINTR);
    is_awake = 1;
}

int main(void) {
    handle(SIGUSR1, take_sample, SA_RESTART);
    sleeper = pthread_self();
    run_both(pester, doze);
}
