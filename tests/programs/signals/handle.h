/* Handlers and masks of one signal. */
#ifndef TESTS_PROGRAMS_SIGNALS_HANDLE_H
#define TESTS_PROGRAMS_SIGNALS_HANDLE_H

#include <pthread.h>
#include <signal.h>

static inline void handle(int number, void (*handler)(int), int flags) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

static inline sigset_t set_of(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* Returns the mask as it was. */
static inline sigset_t mask(int how, int number) {
    sigset_t set = set_of(number), before;
    pthread_sigmask(how, &set, &before);
    return before;
}

#endif
