/* Condition variables. Any wait may end for no reason, so each is repeated if it does. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

static pthread_cond_t condition;
static pthread_mutex_t mutex;
static clockid_t own_clock;
static bool is_ready;

static void begin(void) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    CALL(pthread_condattr_setclock(&attributes, some_clock()));
    pthread_condattr_getclock(&attributes, &own_clock);
    CALL(pthread_cond_init(&condition, &attributes));

    pthread_mutexattr_t checked;
    pthread_mutexattr_init(&checked);
    pthread_mutexattr_settype(&checked, PICK(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_RECURSIVE));
    CALL(pthread_mutex_init(&mutex, &checked));
}

static void announce(void) {
    pthread_mutex_lock(&mutex);
    is_ready = true;
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
}

static int wait_until_ready(void) {
    int error = 0;
    while (!is_ready && !error)
        error = pthread_cond_wait(&condition, &mutex);
    return error;
}

static int timedwait(const struct timespec *deadline) {
    int error = 0;
    while (!error)
        error = pthread_cond_timedwait(&condition, &mutex, deadline);
    return error;
}

static int clockwait(clockid_t clock) {
    const struct timespec *deadline = some_deadline(clock);
    int error = 0;
    while (!error)
        error = pthread_cond_clockwait(&condition, &mutex, clock, deadline);
    return error;
}

static void step(void) {
    bool holds = below(4) && CALL(pthread_mutex_lock(&mutex)) == 0;
    switch (below(5)) {
    case 0:
        CALL(pthread_cond_signal(&condition));
        break;
    case 1:
        CALL(pthread_cond_broadcast(&condition));
        break;
    case 2:
        CALL(timedwait(some_deadline(own_clock)));
        break;
    case 3:
        CALL(clockwait(some_clock()));
        break;
    default:
        is_ready = false;
        if (holds)
            meanwhile(announce);
        CALL(wait_until_ready());
    }
    CALL(pthread_mutex_unlock(&mutex));
}

static void end(void) {
    CALL(pthread_cond_destroy(&condition));
    CALL(pthread_mutex_destroy(&mutex));
}

FAMILY(condition, .begin = begin, .step = step, .end = end);
