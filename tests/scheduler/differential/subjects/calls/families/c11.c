/* C11's threads.h, whose results are codes of its own. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <threads.h>

static mtx_t mutex;
static cnd_t condition;
static tss_t key;
static once_flag once;
static int type, owner, depth, runs;

static void destroy(void *value) {
    SHOW(value);
}

static void begin(void) {
    type = PICK(mtx_timed, mtx_timed | mtx_recursive);
    CALL(mtx_init(&mutex, type));
    CALL(cnd_init(&condition));
    CALL(tss_create(&key, destroy));
    once = (once_flag)ONCE_FLAG_INIT;
    owner = NOBODY;
}

static void note_lock(long result) {
    if (result == thrd_success) {
        owner = me;
        depth++;
    }
}

static void leave(void) {
    if (owner != me)
        return;
    for (; depth; depth--)
        CALL(mtx_unlock(&mutex));
    owner = NOBODY;
}

/* A wait may end for no reason. */
static int timedwait(const struct timespec *deadline) {
    int result = thrd_success;
    while (result == thrd_success)
        result = cnd_timedwait(&condition, &mutex, deadline);
    return result;
}

static int live(void *result) {
    if ((intptr_t)result % 2)
        thrd_exit((int)(intptr_t)result);
    return (int)(intptr_t)result;
}

static void create_and_join(void) {
    thrd_t child;
    int result = 0;
    CALL(thrd_create(&child, live, (void *)PICK(0, 3, -1, -2, INT_MAX)));
    CALL(thrd_equal(child, thrd_current()));
    CALL(below(4) ? thrd_join(child, &result) : thrd_detach(child));
    SHOW(result);
}

static void count(void) {
    runs++;
}

static void step(void) {
    switch (below(13)) {
    case 0:
        if (owner == NOBODY || (owner == me && type & mtx_recursive))
            note_lock(CALL(mtx_lock(&mutex)));
        break;
    case 1:
        note_lock(CALL(mtx_trylock(&mutex)));
        break;
    case 2:
        note_lock(CALL(mtx_timedlock(&mutex, some_deadline(CLOCK_REALTIME))));
        break;
    case 3:
        if (owner == me || type & mtx_recursive)
            CALL(timedwait(some_deadline(CLOCK_REALTIME)));
        break;
    case 4:
        CALL(PICK(false, true) ? cnd_broadcast(&condition) : cnd_signal(&condition));
        break;
    case 5:
        CALL(tss_get(key));
        CALL(tss_set(key, (void *)PICK(0, 1, 2)));
        break;
    case 6:
        call_once(&once, count);
        SHOW(runs);
        break;
    case 7:
        CALL(thrd_sleep(some_duration(), NULL));
        break;
    case 8:
        create_and_join();
        break;
    case 9:
        CALL(thrd_join(thrd_current(), NULL));
        break;
    default:
        leave();
    }
}

static void end(void) {
    tss_delete(key);
    cnd_destroy(&condition);
    mtx_destroy(&mutex);
}

FAMILY(c11, .begin = begin, .step = step, .leave = leave, .end = end);
