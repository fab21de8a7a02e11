#include "tools/explore/interrupt.h"

#include "replay/base/deadline.h"
#include "replay/base/scratch.h"

#include <signal.h>
#include <stdint.h>
#include <time.h>

/* For the traces of what has been found. */
enum { WINDING_UP_MS = 1000 };

static volatile sig_atomic_t interrupted;

static void note(int number) {
    static int64_t first_ms;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (!interrupted) {
        interrupted = 1;
        first_ms = now_ms;
        rb_wind_up_by((now_ms + WINDING_UP_MS) * 1000);
    } else if (now_ms - first_ms >= 1000) {
        /* Not at once: timeout(1) sends one signal twice, to us and then to our group. */
        rb_clean_up_and_die(number);
    }
}

void rb_watch_interrupts(void) {
    struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaction(SIGHUP, &action, NULL);
}

bool rb_interrupted(void) {
    return interrupted != 0;
}
