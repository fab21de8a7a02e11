// A thread that has ended, and is yet to be joined, has no scheduling policy.
#include "../both.h"

#include <assert.h>
#include <errno.h>
#include <sched.h>

int main(void) {
    int policy, result;
    struct sched_param priority;
    pthread_t thread = start(idle);
    while ((result = pthread_getschedparam(thread, &policy, &priority)) == 0)
        sched_yield();
    assert(result == ESRCH && pthread_join(thread, NULL) == 0);
}
