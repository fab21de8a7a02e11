/* A test with no framework. Its first argument says what it does. */
#include "count.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile long unguarded;

static void *work_for_long(void *races) {
    for (long i = 0, own = 0; i < 1000000000; i++) {
        fetch_add(&own);
        if (races)
            unguarded = i;
    }
    return NULL;
}

static void *write_unguarded(void *unused) {
    unguarded = 1;
    return unused;
}

static void *spin(void *flag) {
    while (!__atomic_load_n((int *)flag, __ATOMIC_SEQ_CST))
        continue;
    return NULL;
}

static void work_in_two_threads(void *races) {
    pthread_t other;
    pthread_create(&other, NULL, work_for_long, races);
    work_for_long(races);
    pthread_join(other, NULL);
}

static void wait_by_sleeping(void) {
    int flag = 0;
    pthread_t other;
    pthread_create(&other, NULL, fetch_add, &flag);
    usleep(200000);
    assert(__atomic_load_n(&flag, __ATOMIC_SEQ_CST));
    pthread_join(other, NULL);
}

int main(int argc, char **argv) {
    const char *job = argv[1], *seen = getenv("SEEN");
    if (strcmp(job, "alone") == 0)
        return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (strcmp(job, "long") == 0)
        work_in_two_threads(argv[2]);
    if (strcmp(job, "sleeps") == 0)
        wait_by_sleeping();
    if (strcmp(job, "spins") == 0)
        count_twice(spin);
    if (strcmp(job, "races") == 0)
        return count_twice(write_unguarded);
    if (strcmp(job, "reads") == 0)
        assert(access(argv[2], R_OK) == 0);
    if (strcmp(job, "creates") == 0)
        assert(fopen(argv[2], "wx"));
    if (strcmp(job, "sees") == 0)
        assert(seen && strcmp(seen, argv[2]) == 0 && !getenv("UNSEEN"));
    assert(count_twice(strcmp(job, "loses") == 0 ? load_then_store : fetch_add) == 2);
}
