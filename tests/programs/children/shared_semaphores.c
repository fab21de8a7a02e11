// forks: start a child
// Parent and child take turns by two semaphores in shared memory.
#include "child.h"

#include <semaphore.h>

enum { ROUNDS = 2 };

static struct {
    sem_t asked, answered;
    int value;
} * shared;

static void answer(void) {
    for (int round = 0; round < ROUNDS; round++) {
        sem_wait(&shared->asked);
        shared->value *= 2;
        sem_post(&shared->answered);
    }
}

static void ask(void) {
    for (int round = 1; round <= ROUNDS; round++) {
        shared->value = round;
        sem_post(&shared->asked);
        sem_wait(&shared->answered);
        assert(shared->value == 2 * round);
    }
}

int main(void) {
    shared = share(sizeof *shared);
    sem_init(&shared->asked, 1, 0);
    sem_init(&shared->answered, 1, 0);
    pid_t child = start_child(answer);
    run_both(ask, idle);
    return status_of(child) != 0;
}
