// expect: misuse
// A handler allocates, and may interrupt its thread inside malloc.
#include "../both.h"
#include "handle.h"

#include <stdlib.h>

static pthread_t worker;
static void *volatile note, *volatile scratch;

static void take_note(int number) {
#ifdef FIXED
    static char reserve[64];
    note = reserve;
#else
    note = malloc(64); // cause
#endif
}

static void interrupt(void) {
    pthread_kill(worker, SIGUSR1); // cause
}

static void work(void) {
    for (int i = 0; i < 10; i++) {
        scratch = malloc(64); // cause
        free(scratch);        // cause
    }
}

int main(void) {
    handle(SIGUSR1, take_note, 0);
    worker = pthread_self();
    run_both(interrupt, work);
}
