// forks: start a child
// A process-shared mutex that is held is held for a child too.
#include "child.h"

#include <errno.h>

static pthread_mutex_t *lock;

static void try_lock(void) {
    assert(pthread_mutex_trylock(lock) == EBUSY);
}

int main(void) {
    run_both(idle, idle);
    lock = share(sizeof(pthread_mutex_t));
    init_shared_mutex(lock);
    pthread_mutex_lock(lock);
    assert(status_of(start_child(try_lock)) == 0);
    return pthread_mutex_unlock(lock);
}
