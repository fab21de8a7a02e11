/* A correct program, which does the thing that its argument names. */
#include "../../programs/both.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void AnnotateIgnoreWritesBegin(const char *file, int line);

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static atomic_int flag;

static void hold_both(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
}

static void lock_forwards(void) {
    hold_both(&first, &second);
}

static void swap_weakly(void) {
    atomic_store_explicit(&flag, 1, memory_order_relaxed);
    atomic_load_explicit(&flag, memory_order_relaxed);
}

static void swap_strongly(void) {
    flag = flag + 1;
}

static void begin_ignoring(void) {
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

static void ask_for_id(void) {
    flag = getpid();
}

/* Each run takes more events than any before it. */
static void count_the_runs(void) {
    FILE *tally = fopen("tally", "a");
    fputc('|', tally);
    fflush(tally);
    for (long runs = ftell(tally); runs > 0; runs--)
        flag++;
    fclose(tally);
}

#define WHEN(name, ...)                                                                            \
    if (strcmp(argv[argc - 1], name) == 0)                                                         \
    __VA_ARGS__

int main(int argc, char **argv) {
    run_both(lock_forwards, lock_forwards);
    WHEN("relaxed", run_both(swap_weakly, swap_weakly));
    WHEN("seq_cst", run_both(swap_strongly, swap_strongly));
    WHEN("opposite orders", hold_both(&second, &first));
    WHEN("leak", start(idle), sleep(10));
    WHEN("ignore", run_both(begin_ignoring, idle));
    WHEN("getpid", run_both(ask_for_id, idle));
    WHEN("outside", count_the_runs());
}
