/* Runs each operation on a worker, once all its variables have been granted. */
#include "runtime/engine/doorbell.h"
#include "runtime/engine/internal.h"

#include <racebench/annotate.h>

#include <stdio.h>
#include <stdlib.h>

struct threaded;

struct worker {
    struct threaded *threaded;
    pthread_t thread;
};

struct threaded {
    struct rt_executor executor;
    pthread_mutex_t push_lock;
    struct rt_doorbell *bell; /* if the workers poll: rung for each operation, and to stop */

    pthread_mutex_t lock; /* guards `ready`, `started` and `stopping` */
    pthread_cond_t has_work;
    struct rt_queue ready;
    bool started, stopping;

    unsigned worker_count;
    struct worker workers[];
};

/* Returns NULL when it is time to stop. */
static struct rt_operation *await_work(struct threaded *threaded, struct rt_doorbell *bell) {
    if (bell)
        rt_doorbell_wait(bell);
    pthread_mutex_lock(&threaded->lock);
    while (!threaded->ready.first && !threaded->stopping)
        pthread_cond_wait(&threaded->has_work, &threaded->lock);
    struct rt_operation *operation = rt_queue_take(&threaded->ready);
    pthread_mutex_unlock(&threaded->lock);
    return operation;
}

static void *work(void *argument) {
    struct worker *worker = argument;
    struct threaded *threaded = worker->threaded;
    struct rt_doorbell *bell = threaded->bell;
    char name[32];
    snprintf(name, sizeof name, "worker %d", (int)(worker - threaded->workers) + 1);
    rb_name_thread(name);
    for (struct rt_operation *operation; (operation = await_work(threaded, bell));)
        rt_operation_execute(operation);
    return NULL;
}

static void start_workers(struct threaded *threaded) {
    for (unsigned i = 0; i < threaded->worker_count; i++) {
        struct worker *worker = &threaded->workers[i];
        worker->threaded = threaded;
        if (pthread_create(&worker->thread, NULL, work, worker) != 0)
            rt_die("cannot start a worker thread; ask for fewer workers");
    }
    threaded->started = true;
}

static void unblock(struct threaded *threaded, struct rt_operation *operation, size_t blockers) {
    if (atomic_fetch_sub_explicit(&operation->blockers, blockers, memory_order_acq_rel) != blockers)
        return;
    pthread_mutex_lock(&threaded->lock);
    if (!threaded->started)
        start_workers(threaded);
    rt_queue_append(&threaded->ready, operation);
    struct rt_doorbell *bell = threaded->bell;
    if (!bell)
        pthread_cond_signal(&threaded->has_work);
    pthread_mutex_unlock(&threaded->lock);
    if (bell)
        rt_doorbell_ring(bell);
}

static void submit(struct rt_executor *executor, struct rt_operation *operation) {
    struct threaded *threaded = (struct threaded *)executor;
    /* The extra blocker keeps the operation from running, and being freed, while it is queued. */
    atomic_init(&operation->blockers, operation->dependency_count + 1);
    unblock(threaded, operation, rt_enqueue(operation, &threaded->push_lock) + 1);
}

static void release(struct rt_executor *executor, struct rt_operation *operation) {
    for (size_t i = 0; i < operation->dependency_count; i++) {
        struct rt_dependency *granted = rt_var_release(&operation->dependencies[i]);
        while (granted) {
            struct rt_dependency *next = granted->next; /* unblocking may free `granted` */
            unblock((struct threaded *)executor, granted->operation, 1);
            granted = next;
        }
    }
}

static void destroy(struct rt_executor *executor) {
    struct threaded *threaded = (struct threaded *)executor;
    pthread_mutex_lock(&threaded->lock);
    threaded->stopping = true;
    unsigned running = threaded->started ? threaded->worker_count : 0;
    pthread_cond_broadcast(&threaded->has_work);
    pthread_mutex_unlock(&threaded->lock);
    struct rt_doorbell *bell = threaded->bell;
    for (unsigned i = 0; bell && i < running; i++)
        rt_doorbell_ring(bell);
    for (unsigned i = 0; i < running; i++)
        pthread_join(threaded->workers[i].thread, NULL);
    if (bell)
        rt_doorbell_destroy(bell);
    pthread_cond_destroy(&threaded->has_work);
    pthread_mutex_destroy(&threaded->lock);
    pthread_mutex_destroy(&threaded->push_lock);
    free(threaded);
}

struct rt_executor *rt_threaded_executor(unsigned workers, bool polls) {
    struct threaded *threaded = rt_allocate(1, sizeof *threaded + workers * sizeof(struct worker));
    threaded->executor = (struct rt_executor){submit, release, destroy};
    threaded->worker_count = workers;
    threaded->bell = polls ? rt_doorbell_create() : NULL;
    pthread_mutex_init(&threaded->push_lock, NULL);
    pthread_mutex_init(&threaded->lock, NULL);
    pthread_cond_init(&threaded->has_work, NULL);
    return &threaded->executor;
}
