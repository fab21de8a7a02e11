// forks: start a child
// Parent and child take turns by a mutex and a condition variable in shared memory.
#include "child.h"

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int turn;
} * shared;

static void take_turn(int turn) {
    pthread_mutex_lock(&shared->lock);
    while (shared->turn != turn)
        pthread_cond_wait(&shared->changed, &shared->lock);
    shared->turn++;
    pthread_cond_broadcast(&shared->changed);
    pthread_mutex_unlock(&shared->lock);
}

static void take_even(void) {
    take_turn(0);
    take_turn(2);
}

static void take_odd(void) {
    take_turn(1);
    take_turn(3);
}

int main(void) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    shared = share(sizeof *shared);
    pthread_cond_init(&shared->changed, &attributes);
    init_shared_mutex(&shared->lock);
    pid_t child = start_child(take_even);
    run_both(take_odd, idle);
    assert(status_of(child) == 0 && shared->turn == 4);
}
