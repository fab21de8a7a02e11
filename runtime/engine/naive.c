/* Runs one operation at a time, in push order, in the thread that pushes. It never looks at a
 * variable's queue, which makes it an independent reference for the threaded executor.
 *
 * A push that arrives while an operation runs, from inside it or from another thread, is left to
 * the thread that is already running operations. */
#include "runtime/engine/internal.h"

#include <stdlib.h>

struct naive {
    struct rt_executor executor;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t released;
    struct rt_queue waiting;
    bool draining;   /* some thread is working through `waiting` */
    bool unfinished; /* its current operation still holds its variables */
};

/* Waits out the current operation, which may be asynchronous, and takes the next. */
static struct rt_operation *take_turn(struct naive *naive) {
    pthread_mutex_lock(&naive->lock);
    while (naive->unfinished)
        pthread_cond_wait(&naive->released, &naive->lock);
    struct rt_operation *operation = rt_queue_take(&naive->waiting);
    naive->unfinished = naive->draining = operation != NULL;
    pthread_mutex_unlock(&naive->lock);
    return operation;
}

static void submit(struct rt_executor *executor, struct rt_operation *operation) {
    struct naive *naive = (struct naive *)executor;
    pthread_mutex_lock(&naive->lock);
    rt_queue_append(&naive->waiting, operation);
    bool taken_care_of = naive->draining;
    naive->draining = true;
    pthread_mutex_unlock(&naive->lock);
    while (!taken_care_of && (operation = take_turn(naive)))
        rt_operation_execute(operation);
}

static void release(struct rt_executor *executor, struct rt_operation *operation) {
    (void)operation;
    struct naive *naive = (struct naive *)executor;
    pthread_mutex_lock(&naive->lock);
    naive->unfinished = false;
    pthread_cond_signal(&naive->released);
    pthread_mutex_unlock(&naive->lock);
}

static void destroy(struct rt_executor *executor) {
    struct naive *naive = (struct naive *)executor;
    pthread_cond_destroy(&naive->released);
    pthread_mutex_destroy(&naive->lock);
    free(naive);
}

struct rt_executor *rt_naive_executor(void) {
    struct naive *naive = rt_allocate(1, sizeof *naive);
    naive->executor = (struct rt_executor){submit, release, destroy};
    pthread_mutex_init(&naive->lock, NULL);
    pthread_cond_init(&naive->released, NULL);
    return &naive->executor;
}
