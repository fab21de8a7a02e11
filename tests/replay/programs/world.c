/* Failures that depend on files, signals, faults and children. The first argument picks one. */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int balance;
static atomic_int signals;

static int run_two(void *(*work)(void *)) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        if (pthread_create(&threads[i], NULL, work, NULL) != 0)
            return 1;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

static void *idle(void *unused) {
    return unused;
}

static void *make_folder(void *unused) {
    if (access("logs", F_OK) != 0) {
        int made = mkdir("logs", 0700);
        assert(made == 0);
    }
    return unused;
}

static void count_signal(int number) {
    signals += number == SIGUSR1;
}

static void *interrupt(void *thread) {
    pthread_kill(*(pthread_t *)thread, SIGUSR1);
    return NULL;
}

static int expect_no_signal(void) {
    (void)signal(SIGUSR1, count_signal);
    pthread_t self = pthread_self(), other;
    pthread_create(&other, NULL, interrupt, &self);
    sched_yield();
    assert(signals == 0);
    return pthread_join(other, NULL);
}

static void *deposit(void *unused) {
    int seen = balance;
    balance = seen + 1;
    return unused;
}

static int lose_update(void) {
    run_two(deposit);
    assert(balance == 2);
    return 0;
}

static int status_of(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return status;
}

static int in_child(int (*work)(void)) {
    pid_t child = fork();
    if (child == 0)
        _exit(work());
    return status_of(child);
}

static int die_as_expected(void) {
    abort();
}

static int in_new_program(char *program) {
    pid_t child = 0;
    posix_spawn(&child, program, NULL, NULL, (char *[]){program, (char *)"fork", NULL}, environ);
    return status_of(child);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "folder") == 0)
        return run_two(make_folder);
    if (strcmp(mode, "signal") == 0)
        return expect_no_signal();
    if (strcmp(mode, "input") == 0)
        return getchar() == 'x' && lose_update();
    if (strcmp(mode, "fork") == 0)
        return in_child(die_as_expected) == 0 || in_child(lose_update) != 0;
    if (strcmp(mode, "spawn") == 0)
        return in_new_program(argv[0]) != 0;
    return run_two(idle);
}
