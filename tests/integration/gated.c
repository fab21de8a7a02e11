/* A lost update for clusters.bats to shard. So that the test can requeue a task in mid-run, the
 * first task of an array says that it has started, and waits while the file $GATE exists. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int count;

__attribute__((constructor)) static void wait_at_gate(void) {
    const char *gate = getenv("GATE"), *task = getenv("SLURM_ARRAY_TASK_ID");
    if (!gate || !task || strcmp(task, "1") != 0)
        return;
    fclose(fopen("gate.reached-by-1", "w"));
    while (access(gate, F_OK) == 0)
        usleep(10000);
}

static void *add(void *unused) {
    count = count + 1;
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, add, NULL);
    add(NULL);
    pthread_join(thread, NULL);
    assert(count == 2);
}
