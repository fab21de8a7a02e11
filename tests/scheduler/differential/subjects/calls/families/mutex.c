/* Mutexes of every type, with owners that die. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

static pthread_mutex_t mutex;
static int type, robustness, owner, depth;
static bool is_orphaned;

static void begin(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    type = PICK(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK,
                PTHREAD_MUTEX_ADAPTIVE_NP);
    CALL(pthread_mutexattr_settype(&attributes, type));
    robustness = PICK(PTHREAD_MUTEX_STALLED, PTHREAD_MUTEX_ROBUST);
    CALL(pthread_mutexattr_setrobust(&attributes, robustness));
    CALL(pthread_mutexattr_setpshared(&attributes,
                                      PICK(PTHREAD_PROCESS_PRIVATE, PTHREAD_PROCESS_SHARED)));
    CALL(pthread_mutex_init(&mutex, &attributes));
    owner = NOBODY;
    depth = 0;
    is_orphaned = false;
}

static bool knows_its_owner(void) {
    return type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;
}

static void note_lock(long error) {
    if (error == 0 || error == EOWNERDEAD) {
        owner = me;
        depth++;
        is_orphaned = false;
    }
}

static void unlock(void) {
    CALL(pthread_mutex_unlock(&mutex));
    if (owner == me && --depth == 0)
        owner = NOBODY;
}

static void lock_and_die(void) {
    is_orphaned = pthread_mutex_lock(&mutex) != ENOTRECOVERABLE;
}

static void step(void) {
    clockid_t clock;
    switch (below(9)) {
    case 0:
        if (owner == NOBODY || (owner == me && knows_its_owner()))
            note_lock(CALL(pthread_mutex_lock(&mutex)));
        break;
    case 1:
        /* glibc's trylock leaves a mutex locked that it has found to be beyond recovery. */
        if (robustness == PTHREAD_MUTEX_STALLED || owner != NOBODY || is_orphaned)
            note_lock(CALL(pthread_mutex_trylock(&mutex)));
        break;
    case 2:
        note_lock(CALL(pthread_mutex_timedlock(&mutex, some_deadline(CLOCK_REALTIME))));
        break;
    case 3:
        clock = some_clock();
        note_lock(CALL(pthread_mutex_clocklock(&mutex, clock, some_deadline(clock))));
        break;
    case 4:
        if (owner == me || (owner == NOBODY && !is_orphaned))
            CALL(pthread_mutex_consistent(&mutex));
        break;
    case 5:
        if (owner == NOBODY && robustness == PTHREAD_MUTEX_ROBUST)
            meanwhile(lock_and_die);
        break;
    default:
        if (owner == me || knows_its_owner() || robustness == PTHREAD_MUTEX_ROBUST)
            unlock();
    }
}

static void leave(void) {
    while (owner == me)
        unlock();
}

static void end(void) {
    CALL(pthread_mutex_destroy(&mutex));
}

FAMILY(mutex, .begin = begin, .step = step, .leave = leave, .end = end);
