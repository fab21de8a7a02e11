/* Queues an operation on all its variables as one step. Any two operations then stand in the same
 * order on every variable that they share, so neither can wait for the other in a cycle. */
#include "runtime/engine/internal.h"

size_t rt_enqueue(struct rt_operation *operation, pthread_mutex_t *push_lock) {
    size_t granted = 0;
    pthread_mutex_lock(push_lock);
    for (size_t i = 0; i < operation->dependency_count; i++)
        granted += rt_var_request(&operation->dependencies[i]);
    pthread_mutex_unlock(push_lock);
    return granted;
}
