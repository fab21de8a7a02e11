// A signalfd becomes readable when a blocked signal is sent to the process, and gives its value.
#include "../both.h"
#include "handle.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

static int signals;

static void notify(void) {
    sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 7});
}

static void await(void) {
    struct signalfd_siginfo info;
    assert(poll(&(struct pollfd){signals, POLLIN, 0}, 1, -1) == 1);
    assert(read(signals, &info, sizeof info) == sizeof info);
    assert(info.ssi_signo == SIGUSR1 && info.ssi_int == 7 && (pid_t)info.ssi_pid == getpid());
    assert(read(signals, &info, sizeof info) == -1 && errno == EAGAIN);
}

int main(void) {
    sigset_t set = set_of(SIGUSR1);
    mask(SIG_BLOCK, SIGUSR1);
    signals = signalfd(-1, &set, SFD_NONBLOCK);
    run_both(notify, await);
}
