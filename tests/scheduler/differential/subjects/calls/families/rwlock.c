/* Read-write locks of every kind. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

static pthread_rwlock_t lock;
static int writer, readers, reads_of[THREADS];

static void begin(void) {
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    int kind = PICK(PTHREAD_RWLOCK_PREFER_READER_NP, PTHREAD_RWLOCK_PREFER_WRITER_NP,
                    PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    CALL(pthread_rwlockattr_setkind_np(&attributes, kind));
    CALL(pthread_rwlock_init(&lock, &attributes));
    writer = NOBODY;
}

static void note_read(long error) {
    readers += !error;
    reads_of[me] += !error;
}

static void note_write(long error) {
    if (!error)
        writer = me;
}

static void leave(void) {
    if (writer == me) {
        CALL(pthread_rwlock_unlock(&lock));
        writer = NOBODY;
    }
    for (; reads_of[me]; reads_of[me]--, readers--)
        CALL(pthread_rwlock_unlock(&lock));
}

static void step(void) {
    clockid_t clock;
    switch (below(14)) {
    case 0:
        if (writer == NOBODY || writer == me)
            note_read(CALL(pthread_rwlock_rdlock(&lock)));
        break;
    case 1:
        if ((writer == NOBODY && !readers) || writer == me)
            note_write(CALL(pthread_rwlock_wrlock(&lock)));
        break;
    case 2:
        note_read(CALL(pthread_rwlock_tryrdlock(&lock)));
        break;
    case 3:
        note_write(CALL(pthread_rwlock_trywrlock(&lock)));
        break;
    case 4:
        note_read(CALL(pthread_rwlock_timedrdlock(&lock, some_deadline(CLOCK_REALTIME))));
        break;
    case 5:
        note_write(CALL(pthread_rwlock_timedwrlock(&lock, some_deadline(CLOCK_REALTIME))));
        break;
    case 6:
        clock = some_clock();
        note_read(CALL(pthread_rwlock_clockrdlock(&lock, clock, some_deadline(clock))));
        break;
    case 7:
        clock = some_clock();
        note_write(CALL(pthread_rwlock_clockwrlock(&lock, clock, some_deadline(clock))));
        break;
    default:
        leave();
    }
}

static void end(void) {
    CALL(pthread_rwlock_destroy(&lock));
}

FAMILY(rwlock, .begin = begin, .step = step, .leave = leave, .end = end);
