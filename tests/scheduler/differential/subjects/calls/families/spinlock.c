/* Spinlocks. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

static pthread_spinlock_t lock;
static int owner;

static void begin(void) {
    CALL(pthread_spin_init(&lock, PICK(PTHREAD_PROCESS_PRIVATE, PTHREAD_PROCESS_SHARED)));
    owner = NOBODY;
}

static void leave(void) {
    if (owner == me && CALL(pthread_spin_unlock(&lock)) == 0)
        owner = NOBODY;
}

static void step(void) {
    if (owner == me && below(2)) {
        leave();
        return;
    }
    bool waits = owner == NOBODY && below(2);
    if ((waits ? CALL(pthread_spin_lock(&lock)) : CALL(pthread_spin_trylock(&lock))) == 0)
        owner = me;
}

static void end(void) {
    CALL(pthread_spin_destroy(&lock));
}

FAMILY(spinlock, .begin = begin, .step = step, .leave = leave, .end = end);
