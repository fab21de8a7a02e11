/* What the files of the engine share. */
#ifndef RUNTIME_ENGINE_INTERNAL_H
#define RUNTIME_ENGINE_INTERNAL_H

#include "runtime/engine/engine.h"

#include <pthread.h>
#include <stdatomic.h>

/* One operation's claim on one variable. */
struct rt_dependency {
    struct rt_operation *operation;
    struct rt_var *var;
    bool reads, writes;
    struct rt_dependency *next; /* in the variable's queue */
};

struct rt_var {
    pthread_mutex_t lock; /* guards the queue, `readers` and `writing` */
    struct rt_dependency *first, *last;
    unsigned readers;
    bool writing;

    /* Guarded by the dependencies themselves: only the writer changes these. */
    uint64_t version;
    struct rt_error *error;
};

struct rt_waiter;

struct rt_operation {
    struct rt_engine *engine;
    bool (*run)(void *argument, struct rt_error *error);
    void (*start)(void *argument, struct rt_operation *operation);
    void *argument;
    struct rt_var *deletes;
    struct rt_waiter *waiter;
    struct rt_operation *next; /* in an rt_queue */
    atomic_size_t blockers;    /* dependencies not yet granted, and one for the push itself */
    size_t dependency_count;
    struct rt_dependency dependencies[]; /* one for each distinct variable */
};

/* Operations in first-in, first-out order. The owner of a queue locks it. */
struct rt_queue {
    struct rt_operation *first, *last;
};

static inline void rt_queue_append(struct rt_queue *queue, struct rt_operation *operation) {
    *(queue->first ? &queue->last->next : &queue->first) = operation;
    queue->last = operation;
}

static inline struct rt_operation *rt_queue_take(struct rt_queue *queue) {
    struct rt_operation *operation = queue->first;
    if (operation)
        queue->first = operation->next;
    return operation;
}

/* Decides when and where operations run. It is the first member of each kind's own state. */
struct rt_executor {
    /* Has rt_operation_execute called once the operation's turn has come. */
    void (*submit)(struct rt_executor *executor, struct rt_operation *operation);
    /* The operation is done with its variables. */
    void (*release)(struct rt_executor *executor, struct rt_operation *operation);
    void (*destroy)(struct rt_executor *executor);
};

struct rt_executor *rt_naive_executor(void);
struct rt_executor *rt_threaded_executor(unsigned workers, bool polls);

/* Runs or starts the operation, which may be freed by the time that this returns. */
void rt_operation_execute(struct rt_operation *operation);

/* Grants the dependency and returns true, or queues it. */
bool rt_var_request(struct rt_dependency *dependency);

/* Gives up a granted dependency. Returns the list of those that are granted in its place. */
struct rt_dependency *rt_var_release(const struct rt_dependency *dependency);

/* Ends a write, leaving `failure` on the variable, or no error if it is NULL. */
void rt_var_written(struct rt_var *var, const struct rt_error *failure);

void rt_var_free(struct rt_var *var);

/* Requests each of the operation's dependencies, and returns how many were granted at once.
 * `push_lock` is shared by all of an engine's pushes. */
size_t rt_enqueue(struct rt_operation *operation, pthread_mutex_t *push_lock);

#endif
