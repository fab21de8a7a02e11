/* Replaces runtime/engine/enqueue.c. Joins the variables' queues one by one, each under its own
 * lock. Nothing races, but two pushes can pass each other.
 *
 *   client 1                           client 2
 *   is granted a, to write
 *                                      is granted b, to write
 *                                      queues on a, behind client 1's operation
 *   queues on b, behind client 2's
 */
#include "runtime/engine/internal.h"

size_t rt_enqueue(struct rt_operation *operation, pthread_mutex_t *push_lock) {
    (void)push_lock;
    size_t granted = 0;
    for (size_t i = 0; i < operation->dependency_count; i++)
        granted += rt_var_request(&operation->dependencies[i]);
    return granted;
}
