/* Creating, joining and detaching threads, and their attributes. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <semaphore.h>

/* A thread lives until it is let go, so no call here races with its end. */
static struct child {
    pthread_t handle;
    sem_t may_end, has_ended;
    bool exists, is_detached, exits;
    size_t stack_size;
} child;

static void say_farewell(void *unused) {
    (void)unused;
    sem_post(&child.has_ended);
}

static void *live(void *result) {
    sem_wait(&child.may_end);
    pthread_cleanup_push(say_farewell, NULL);
    if (child.exits)
        pthread_exit((char *)result + 1);
    pthread_cleanup_pop(true);
    return result;
}

static void begin(void) {
    sem_init(&child.may_end, 0, 0);
    sem_init(&child.has_ended, 0, 0);
}

static void create(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int state = PICK(PTHREAD_CREATE_JOINABLE, PTHREAD_CREATE_JOINABLE, PTHREAD_CREATE_DETACHED, 7);
    CALL(pthread_attr_setdetachstate(&attributes, state));
    child.stack_size = PICK(1, 1 << 16, 1 << 20, 12 << 20);
    CALL(pthread_attr_setstacksize(&attributes, child.stack_size));
    CALL(pthread_attr_setguardsize(&attributes, PICK(0, 4096, 65536)));
    child.is_detached = state == PTHREAD_CREATE_DETACHED;
    child.exits = PICK(false, true);
    child.exists = CALL(pthread_create(&child.handle, &attributes, live, (void *)PICK(8, 16))) == 0;
    pthread_attr_destroy(&attributes);
}

static void show_attributes(void) {
    pthread_attr_t attributes;
    int state;
    size_t size;
    CALL(pthread_getattr_np(child.handle, &attributes));
    pthread_attr_getdetachstate(&attributes, &state);
    pthread_attr_getstacksize(&attributes, &size);
    SHOW(state);
    SHOW(size >= child.stack_size);
    pthread_attr_destroy(&attributes);
}

static void let_go(void) {
    if (!child.exists)
        return;
    void *result = NULL;
    sem_post(&child.may_end);
    if (!child.is_detached) {
        if (below(2))
            CALL(pthread_join(child.handle, &result));
        else
            CALL(pthread_timedjoin_np(child.handle, &result, &(struct timespec){INT64_MAX, 0}));
    }
    sem_wait(&child.has_ended);
    SHOW(result);
    child.exists = false;
}

/* glibc's timed joins wait for ever if the nanoseconds are invalid. */
static const struct timespec *valid_deadline(clockid_t clock) {
    const struct timespec *deadline;
    do
        deadline = some_deadline(clock);
    while (deadline->tv_nsec < 0 || deadline->tv_nsec >= 1000000000);
    return deadline;
}

static void use_joinable(void) {
    clockid_t clock;
    switch (below(4)) {
    case 0:
        CALL(pthread_tryjoin_np(child.handle, NULL));
        break;
    case 1:
        CALL(pthread_timedjoin_np(child.handle, NULL, valid_deadline(CLOCK_REALTIME)));
        break;
    case 2:
        clock = some_clock();
        CALL(pthread_clockjoin_np(child.handle, NULL, clock, valid_deadline(clock)));
        break;
    default:
        child.is_detached = CALL(pthread_detach(child.handle)) == 0;
    }
}

static void step(void) {
    if (!child.exists) {
        create();
        return;
    }
    switch (below(8)) {
    case 0:
        show_attributes();
        break;
    case 1:
        CALL(pthread_join(pthread_self(), NULL));
        break;
    case 2:
        CALL(pthread_tryjoin_np(pthread_self(), NULL));
        break;
    case 3:
        let_go();
        break;
    default:
        if (!child.is_detached)
            use_joinable();
    }
}

FAMILY(thread, .begin = begin, .step = step, .end = let_go);
