// expect: deadlock
// A server's usual shape: signals are blocked, and one thread waits for them. The faulty one takes
// the signal to stop with its first wait, whichever signal that is, and so may miss it.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

static sigset_t served;
static int request;
static volatile sig_atomic_t handled;
static sigjmp_buf escape;

static void *serve(void *unused) {
    sigset_t inherited;
    pthread_sigmask(SIG_BLOCK, NULL, &inherited);
    assert(sigismember(&inherited, SIGTERM));
    int signal = 0;
#ifndef FIXED
    sigtimedwait(&served, NULL, &(struct timespec){0}); // cause
#endif
    while (signal != SIGTERM)
        sigwait(&served, &signal);
    assert(request == 1);
    return unused;
}

static void note(int signal) {
    handled = signal;
}

static void leave(int signal) {
    siglongjmp(escape, signal);
}

static void take_signals_alone(void) {
    signal(SIGUSR1, leave);
    for (volatile int round = 0; round < 2; round++)
        if (sigsetjmp(escape, 1) == 0)
            assert(raise(SIGUSR1) && !"the handler ran");

    int ends[2];
    assert(pipe(ends) == 0);
    close(ends[0]);
    signal(SIGPIPE, note);
    assert(write(ends[1], "", 1) < 0 && errno == EPIPE && handled == SIGPIPE);
    close(ends[1]);

    signal(SIGALRM, note);
    assert(alarm(1) > 0);
    pause();
    assert(handled == SIGALRM);
}

int main(void) {
    alarm(600);
    signal(SIGSEGV, note);
    sigemptyset(&served);
    sigaddset(&served, SIGTERM);
    sigaddset(&served, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &served, NULL);
    pthread_t server;
    pthread_create(&server, NULL, serve, NULL);
    request = 1;
    kill(getpid(), SIGTERM); // cause
    pthread_join(server, NULL);
    take_signals_alone();
}
