/* pthread_once, with routines that nest, and that end their thread. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

enum { CONTROLS = 12 };

static pthread_once_t controls[CONTROLS];
static unsigned chosen;
static int runs;

static void begin(void) {
    for (int i = 0; i < CONTROLS; i++)
        controls[i] = PTHREAD_ONCE_INIT;
    runs = 0;
}

static void count(void) {
    runs++;
}

static void nest(void) {
    pthread_once(&controls[(chosen + 1) % CONTROLS], count);
}

static void give_up(void) {
    runs++;
    pthread_exit(NULL);
}

static void try_and_give_up(void) {
    pthread_once(&controls[chosen], give_up);
}

static void step(void) {
    chosen = pick_below("control", CONTROLS);
    switch (below(6)) {
    case 0:
        meanwhile(try_and_give_up);
        await_meanwhile();
        break;
    case 1:
        CALL(pthread_once(&controls[chosen], nest));
        break;
    default:
        CALL(pthread_once(&controls[chosen], count));
    }
    SHOW(runs);
}

FAMILY(once, .begin = begin, .step = step);
