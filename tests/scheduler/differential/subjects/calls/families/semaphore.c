/* Unnamed semaphores, near both ends of their range. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <semaphore.h>

static sem_t semaphore;

static void begin(void) {
    while (CALL(sem_init(&semaphore, PICK(0, 1), PICK(0, 2, SEM_VALUE_MAX, UINT_MAX))) != 0) {
    }
}

static void post(void) {
    sem_post(&semaphore);
}

static void step(void) {
    int value;
    clockid_t clock;
    CALL(sem_getvalue(&semaphore, &value));
    SHOW(value);
    switch (below(7)) {
    case 0:
        CALL(sem_trywait(&semaphore));
        break;
    case 1:
        CALL(sem_timedwait(&semaphore, some_deadline(CLOCK_REALTIME)));
        break;
    case 2:
        clock = some_clock();
        CALL(sem_clockwait(&semaphore, clock, some_deadline(clock)));
        break;
    case 3:
        if (value == 0)
            meanwhile(post);
        CALL(sem_wait(&semaphore));
        break;
    default:
        CALL(sem_post(&semaphore));
    }
}

static void end(void) {
    CALL(sem_destroy(&semaphore));
}

FAMILY(semaphore, .begin = begin, .step = step, .end = end);
