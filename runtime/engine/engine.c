/* The life of an operation under either executor: its push, its errors, and those who wait. */
#include "runtime/engine/internal.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

struct rt_engine {
    struct rt_executor *executor;

    pthread_mutex_t lock; /* guards the error, every waiter, and each decrement of `unfinished` */
    pthread_cond_t progress;
    atomic_size_t unfinished;
    bool failed;
    struct rt_error first_error;
};

struct rt_waiter {
    bool done, failed;
    struct rt_error *error;
};

struct deletion {
    void (*release)(void *resource);
    void *resource;
};

static _Thread_local unsigned operations_on_stack;

static struct rt_engine *create(unsigned workers, bool polls) {
    struct rt_engine *engine = rt_allocate(1, sizeof *engine);
    engine->executor =
        workers == RT_NAIVE ? rt_naive_executor() : rt_threaded_executor(workers, polls);
    pthread_mutex_init(&engine->lock, NULL);
    pthread_cond_init(&engine->progress, NULL);
    return engine;
}

struct rt_engine *rt_engine_create(unsigned workers) {
    return create(workers, false);
}

struct rt_engine *rt_engine_create_polling(unsigned workers) {
    return create(workers, true);
}

void rt_engine_destroy(struct rt_engine *engine) {
    if (operations_on_stack > 0)
        rt_die("an operation cannot destroy an engine, which waits for operations");
    struct rt_error unclaimed;
    rt_engine_wait_all(engine, &unclaimed);
    engine->executor->destroy(engine->executor);
    pthread_cond_destroy(&engine->progress);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

/* An operation that claimed a variable twice would wait for itself. */
static struct rt_dependency *dependency_on(struct rt_operation *operation, struct rt_var *var) {
    struct rt_dependency *dependency = operation->dependencies;
    for (size_t left = operation->dependency_count; left > 0; left--, dependency++)
        if (dependency->var == var)
            return dependency;
    operation->dependency_count++;
    dependency->operation = operation;
    dependency->var = var;
    return dependency;
}

static struct rt_operation *create_operation(struct rt_engine *engine, const struct rt_task *task) {
    size_t header = sizeof(struct rt_operation) +
                    (task->read_count + task->write_count) * sizeof(struct rt_dependency);
    header += -header % alignof(max_align_t);
    struct rt_operation *operation = rt_allocate(1, header + task->argument_size);
    operation->engine = engine;
    operation->run = task->run;
    operation->start = task->start;
    if (task->argument_size > 0)
        operation->argument =
            memcpy((char *)operation + header, task->argument, task->argument_size);
    for (size_t i = 0; i < task->read_count; i++)
        dependency_on(operation, task->reads[i])->reads = true;
    for (size_t i = 0; i < task->write_count; i++)
        dependency_on(operation, task->writes[i])->writes = true;
    return operation;
}

static void submit(struct rt_engine *engine, struct rt_operation *operation) {
    atomic_fetch_add_explicit(&engine->unfinished, 1, memory_order_relaxed);
    engine->executor->submit(engine->executor, operation);
}

void rt_engine_push(struct rt_engine *engine, const struct rt_task *task) {
    submit(engine, create_operation(engine, task));
}

static bool run_deletion(void *argument, struct rt_error *error) {
    (void)error;
    const struct deletion *deletion = argument;
    if (deletion->release)
        deletion->release(deletion->resource);
    return true;
}

void rt_var_delete(struct rt_engine *engine, struct rt_var *var, void (*release)(void *resource),
                   void *resource) {
    struct deletion deletion = {release, resource};
    struct rt_task task = {.run = run_deletion,
                           .argument = &deletion,
                           .argument_size = sizeof deletion,
                           .writes = &var,
                           .write_count = 1};
    struct rt_operation *operation = create_operation(engine, &task);
    operation->deletes = var;
    submit(engine, operation);
}

static void keep_first_error(struct rt_engine *engine, const struct rt_error *failure) {
    pthread_mutex_lock(&engine->lock);
    if (!engine->failed)
        engine->first_error = *failure;
    engine->failed = true;
    pthread_mutex_unlock(&engine->lock);
}

/* Once this unlocks, the engine may be destroyed. */
static void announce(struct rt_engine *engine, struct rt_waiter *waiter,
                     const struct rt_error *failure) {
    pthread_mutex_lock(&engine->lock);
    if (waiter) {
        waiter->done = true;
        waiter->failed = failure != NULL;
        if (failure)
            *waiter->error = *failure;
    }
    bool idle = atomic_fetch_sub_explicit(&engine->unfinished, 1, memory_order_relaxed) == 1;
    if (idle || waiter)
        pthread_cond_broadcast(&engine->progress);
    pthread_mutex_unlock(&engine->lock);
}

static void finish(struct rt_operation *operation, const struct rt_error *failure, bool inherited) {
    struct rt_engine *engine = operation->engine;
    struct rt_waiter *waiter = operation->waiter;
    /* The original may lie in a variable or in the operation, and both are about to be let go. */
    struct rt_error kept;
    if (failure)
        failure = memcpy(&kept, failure, sizeof kept);
    /* Before the variables are let go, or a later operation on them could fail first. */
    if (failure && !waiter && !inherited)
        keep_first_error(engine, failure);

    for (size_t i = 0; i < operation->dependency_count; i++)
        if (operation->dependencies[i].writes)
            rt_var_written(operation->dependencies[i].var, failure);
    engine->executor->release(engine->executor, operation);
    if (operation->deletes)
        rt_var_free(operation->deletes);
    free(operation);
    announce(engine, waiter, failure);
}

void rt_operation_finish(struct rt_operation *operation, const struct rt_error *failure) {
    finish(operation, failure, false);
}

static const struct rt_error *inherited_error(const struct rt_operation *operation) {
    for (size_t i = 0; i < operation->dependency_count; i++) {
        const struct rt_dependency *dependency = &operation->dependencies[i];
        if (dependency->reads && dependency->var->error)
            return dependency->var->error;
    }
    return NULL;
}

void rt_operation_execute(struct rt_operation *operation) {
    const struct rt_error *inherited = inherited_error(operation);
    operations_on_stack++;
    if (inherited) {
        finish(operation, inherited, true);
    } else if (operation->start) {
        operation->start(operation->argument, operation);
    } else {
        struct rt_error error;
        bool succeeded = !operation->run || operation->run(operation->argument, &error);
        finish(operation, succeeded ? NULL : &error, false);
    }
    operations_on_stack--;
}

static bool may_wait(struct rt_error *error) {
    return operations_on_stack == 0 ||
           rt_fail(error, "an operation cannot wait for the engine; push the rest of its work");
}

bool rt_engine_run(struct rt_engine *engine, const struct rt_task *task, struct rt_error *error) {
    if (!may_wait(error))
        return false;
    struct rt_waiter waiter = {.error = error};
    struct rt_operation *operation = create_operation(engine, task);
    operation->waiter = &waiter;
    submit(engine, operation);

    pthread_mutex_lock(&engine->lock);
    while (!waiter.done)
        pthread_cond_wait(&engine->progress, &engine->lock);
    pthread_mutex_unlock(&engine->lock);
    return !waiter.failed;
}

bool rt_engine_wait_for(struct rt_engine *engine, struct rt_var *var, struct rt_error *error) {
    return rt_engine_run(engine, &(struct rt_task){.reads = &var, .read_count = 1}, error);
}

bool rt_engine_wait_all(struct rt_engine *engine, struct rt_error *error) {
    if (!may_wait(error))
        return false;
    pthread_mutex_lock(&engine->lock);
    while (atomic_load_explicit(&engine->unfinished, memory_order_relaxed) > 0)
        pthread_cond_wait(&engine->progress, &engine->lock);
    bool failed = engine->failed;
    if (failed)
        *error = engine->first_error;
    engine->failed = false;
    pthread_mutex_unlock(&engine->lock);
    return !failed;
}
