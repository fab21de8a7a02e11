/* Does what its argument names, while a second thread sets a flag. */
#define _GNU_SOURCE
#include <aio.h>
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* These are in prebuilt.c. */
void spin_until_set(int *flag);
void wait_until_set(int *flag);
void compute_for(long nanoseconds);
void stand_still(void);
int poll_busily_for(long nanoseconds);
int poll_for(int milliseconds);

static int flag;
static pthread_t other;

static void *set_flag(void *unused) {
    sleep(100);
    __atomic_store_n(&flag, 1, __ATOMIC_SEQ_CST);
    return unused;
}

static int status_of(pid_t child) {
    int status;
    assert(waitpid(child, &status, 0) == child);
    return status;
}

/* Returns only in the parent and in a child that is to return 7 from main. */
static int start_children(void) {
    pid_t child = fork();
    if (child == 0)
        return 7;
    assert(WEXITSTATUS(status_of(child)) == 7);
    if ((child = fork()) == 0)
        abort();
    assert(WTERMSIG(status_of(child)) == SIGABRT);
    if ((child = vfork()) == 0)
        _exit(execlp("sh", "sh", "-c", "exit 5", NULL));
    assert(WEXITSTATUS(status_of(child)) == 5);
    assert(WEXITSTATUS(system("exit 6")) == 6);
    FILE *output = popen("echo x", "r");
    assert(fgetc(output) == 'x' && pclose(output) == 0);
    return 0;
}

#define WHEN(name, ...)                                                                            \
    if (strcmp(argv[argc - 1], name) == 0)                                                         \
    __VA_ARGS__

int main(int argc, char **argv) {
    int status = 0;
    sigset_t all;
    sigfillset(&all);
    pthread_create(&other, NULL, set_flag, NULL);
    WHEN("children", status = start_children());
    WHEN("execlp", execlp("true", "true", NULL));
    WHEN("daemon", status = daemon(1, 1));
    WHEN("aio_read", aio_read(&(struct aiocb){0}));
    WHEN("terminate", kill(getpid(), SIGTERM));

    pthread_sigmask(SIG_SETMASK, &all, NULL);
    for (int number = 1; number < NSIG; number++)
        if (number != SIGCHLD)
            signal(number, SIG_IGN);
    WHEN("crash", status = *(volatile int *)8);
    WHEN("spin", spin_until_set(&flag));
    WHEN("futex", wait_until_set(&flag));
    WHEN("compute", compute_for(1000000000));
    WHEN("stand still", stand_still(), pthread_join(other, NULL));
    WHEN("poll busily", status = poll_busily_for(1000000000));
    WHEN("poll", status = poll_for(700));
    return status;
}
