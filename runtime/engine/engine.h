/* The dependency engine. An operation names the variables that it reads and writes. On each
 * variable, operations take effect in the order of their pushes: readers together, writers alone.
 *
 * An operation that fails leaves its error on the variables that it writes. One that reads such a
 * variable does not run, and passes the error on to those that it writes. A variable sheds its
 * error when an operation overwrites it without reading it.
 *
 * Every function may be called from any thread. Those that wait refuse to do so in an operation.
 */
#ifndef RUNTIME_ENGINE_ENGINE_H
#define RUNTIME_ENGINE_ENGINE_H

#include "runtime/base/error.h"

#include <stdint.h>

struct rt_engine;
struct rt_var;
struct rt_operation;

/* What to push. A variable may be listed more than once, and in both lists. */
struct rt_task {
    /* At most one of these. `run` is done when it returns. `start` is asynchronous: the operation
     * holds its variables until some thread hands it to rt_operation_finish. */
    bool (*run)(void *argument, struct rt_error *error);
    void (*start)(void *argument, struct rt_operation *operation);

    /* The push copies these bytes. The copy lasts until the operation finishes. */
    const void *argument;
    size_t argument_size;

    struct rt_var *const *reads;
    size_t read_count;
    struct rt_var *const *writes;
    size_t write_count;
};

/* With no workers, the engine is the naive one: it runs one operation at a time, in push order, in
 * the thread that pushes. Otherwise its workers start at the first push. */
enum { RT_NAIVE = 0 };
struct rt_engine *rt_engine_create(unsigned workers);

/* Its idle workers poll for some microseconds before they sleep, so a short gap costs no wake-up.
 */
struct rt_engine *rt_engine_create_polling(unsigned workers);

/* Finishes every operation, those that they push included, then joins the workers. */
void rt_engine_destroy(struct rt_engine *engine);

void rt_engine_push(struct rt_engine *engine, const struct rt_task *task);

/* Ends an asynchronous operation; `failure` is NULL if it succeeded. */
void rt_operation_finish(struct rt_operation *operation, const struct rt_error *failure);

/* Pushes the task and waits for it. Fails with its error, or with that of a variable it reads. */
bool rt_engine_run(struct rt_engine *engine, const struct rt_task *task, struct rt_error *error);

/* Waits for the writes pushed so far, and fails if they left an error on the variable. */
bool rt_engine_wait_for(struct rt_engine *engine, struct rt_var *var, struct rt_error *error);

/* Waits until no operation is left. Fails with the first error that a pushed operation has raised
 * since the last such wait. */
bool rt_engine_wait_all(struct rt_engine *engine, struct rt_error *error);

struct rt_var *rt_var_create(void);

/* Deletion is a write: once earlier operations are done, it calls `release(resource)`, unless that
 * is NULL, and frees the variable. Nothing may be pushed on the variable afterwards. */
void rt_var_delete(struct rt_engine *engine, struct rt_var *var, void (*release)(void *resource),
                   void *resource);

/* How many writes have finished. Only an operation that holds the variable may ask. */
uint64_t rt_var_version(const struct rt_var *var);

#endif
