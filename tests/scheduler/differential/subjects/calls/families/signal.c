/* Signal masks and actions, and the signals that a thread sends to itself. */
#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <signal.h>

static _Thread_local volatile sig_atomic_t handled;

static void handle(int number) {
    handled += number;
}

/* By default the first two do nothing, and the last always has a handler. */
static int some_signal(void) {
    return PICK(SIGURG, SIGWINCH, SIGRTMIN);
}

static long bits_of(const sigset_t *set) {
    unsigned long bits = 0;
    for (int number = 1; number < NSIG; number++)
        bits |= (unsigned long)sigismember(set, number) << (number - 1);
    return (long)bits;
}

static void begin(void) {
    sigset_t none;
    sigemptyset(&none);
    CALL(sigprocmask(SIG_SETMASK, &none, NULL));
    signal(SIGURG, handle);
    signal(SIGWINCH, handle);
    signal(SIGRTMIN, handle);
}

static void change_mask(void) {
    sigset_t set, old;
    sigemptyset(&old);
    sigemptyset(&set);
    if (below(4))
        sigaddset(&set, some_signal());
    else if (PICK(false, true))
        sigfillset(&set);
    int how = PICK(SIG_BLOCK, SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK, 9);
    if (below(2))
        CALL(pthread_sigmask(how, &set, &old));
    else
        CALL(sigprocmask(how, PICK(true, true, false) ? &set : NULL, &old));
    SHOW(bits_of(&old));
}

static void change_action(void) {
    struct sigaction old = {0}, new = {.sa_flags = PICK(0, SA_RESTART, SA_NODEFER, SA_RESETHAND)};
    new.sa_handler = PICK_OF(sighandler_t, "handle, SIG_IGN, SIG_DFL", handle, SIG_IGN, SIG_DFL);
    CALL(sigaction(PICK(SIGURG, SIGWINCH, SIGKILL, 0, NSIG), &new, &old));
    SHOW(old.sa_handler == handle ? 2 : (long)old.sa_handler);
}

static void take_pending(void) {
    sigset_t set, blocked;
    sigemptyset(&set);
    sigaddset(&set, some_signal());
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    sigandset(&set, &set, &blocked);
    CALL(sigtimedwait(&set, NULL, some_duration()));
}

static void step(void) {
    sigset_t pending;
    switch (below(9)) {
    case 0:
    case 1:
        CALL(raise(some_signal()));
        break;
    case 2:
        CALL(pthread_kill(pthread_self(), PICK(SIGURG, 0, -1, NSIG)));
        break;
    case 3:
        CALL(sigpending(&pending));
        SHOW(bits_of(&pending));
        break;
    case 4:
        change_action();
        break;
    case 5:
        take_pending();
        break;
    default:
        change_mask();
    }
    SHOW(handled);
}

FAMILY(signal, .begin = begin, .step = step);
