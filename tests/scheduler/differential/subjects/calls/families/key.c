/* Keys, and the destructors that run as a thread ends. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

enum { KEYS = 4 };

static pthread_key_t keys[KEYS];
static bool exists[KEYS];

static void destroy(void *value) {
    SHOW(value);
}

/* It runs again, as often as the C library allows. */
static void revive(void *value) {
    SHOW(value);
    if (exists[0])
        CALL(pthread_setspecific(keys[0], value));
}

static void step(void) {
    unsigned i = pick_below("key", KEYS);
    if (!exists[i]) {
        void (*const destructors[])(void *) = {NULL, destroy, revive};
        exists[i] = CALL(pthread_key_create(&keys[i], destructors[PICK(0, 1, 2)])) == 0;
        return;
    }
    pthread_key_t key = below(8) ? keys[i] : PICK(PTHREAD_KEYS_MAX - 1, PTHREAD_KEYS_MAX);
    switch (below(8)) {
    case 0:
        exists[i] = CALL(pthread_key_delete(key)) != 0;
        break;
    case 1:
    case 2:
    case 3:
        CALL(pthread_getspecific(key));
        break;
    default:
        CALL(pthread_setspecific(key, (void *)(uintptr_t)pick_below("value", 8)));
    }
}

static void end(void) {
    for (int i = 0; i < KEYS; i++)
        if (exists[i])
            exists[i] = CALL(pthread_key_delete(keys[i])) != 0;
}

FAMILY(key, .step = step, .end = end);
