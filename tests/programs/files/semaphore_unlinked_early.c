// expect: deadlock
// options: --private
// The poster removes the name. A waiter that opens it after that makes another semaphore.
#include "../both.h"

#include <fcntl.h>
#include <semaphore.h>

#define NAME "/racebench-done"

static void post(void) {
    sem_post(sem_open(NAME, O_CREAT, 0600, 0));
#ifndef FIXED
    sem_unlink(NAME); // cause
#endif
}

static void await(void) {
    sem_wait(sem_open(NAME, O_CREAT, 0600, 0)); // cause
}

int main(void) {
    run_both(post, await);
    sem_unlink(NAME);
}
