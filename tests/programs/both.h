/* The two threads of most test programs. */
#ifndef TESTS_PROGRAMS_BOTH_H
#define TESTS_PROGRAMS_BOTH_H

#include <pthread.h>
#include <stddef.h>

typedef void action(void);

static inline void *perform(void *function) {
    ((action *)function)();
    return NULL;
}

static inline pthread_t start(action *function) {
    pthread_t thread;
    pthread_create(&thread, NULL, perform, (void *)function);
    return thread;
}

static inline void idle(void) {}

static inline void run_both(action *other, action *own) {
    pthread_t thread = start(other);
    own();
    pthread_join(thread, NULL);
}

/* For a program whose only fault is that the two are not ordered. */
static inline void run_racing(action *other, action *own) {
#ifdef FIXED
    run_both(other, idle);
    own();
#else
    run_both(other, own);
#endif
}

#endif
