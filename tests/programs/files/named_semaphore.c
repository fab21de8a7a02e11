// options: --private
// Two threads that open one name have one semaphore, which outlives the name. A name that a
// schedule leaves behind is gone in the next.
#include "../both.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>

static sem_t *ready;
static int result;

static void produce(void) {
    sem_t *same = sem_open("/racebench-ready", 0);
    assert(same != SEM_FAILED && sem_unlink("/racebench-ready") == 0);
    result = 42;
    assert(sem_post(same) == 0 && sem_close(same) == 0);
}

static void consume(void) {
    assert(sem_wait(ready) == 0 && result == 42);
}

int main(void) {
    ready = sem_open("/racebench-ready", O_CREAT | O_EXCL, 0600, 0);
    assert(ready != SEM_FAILED);
    assert(sem_open("/racebench-ready", O_CREAT | O_EXCL, 0600, 0) == SEM_FAILED &&
           errno == EEXIST);
    run_both(produce, consume);
    assert(sem_open("/racebench-ready", 0) == SEM_FAILED && errno == ENOENT);
    assert(sem_open("/racebench-ready", O_CREAT | O_EXCL, 0600, 0) != SEM_FAILED);
}
