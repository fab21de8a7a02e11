/* The parts of the engine that no operator uses, for racebench to explore: asynchronous operations,
 * errors, operations that push, and several clients on either executor. Each client pushes the same
 * few operations, and the counters that they change have no lock but the engine. */
#include "runtime/engine/engine.h"

#include <racebench/racebench.h>

#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

enum { CLIENTS = 2 };

static struct rt_engine *engine;
static struct rt_var *counter_var;
static int counter;

struct client {
    pthread_t thread, device;
    sem_t started;
    struct rt_operation *operation;
    struct rt_var *result;
};

static void push_on_counter(struct rt_task task) {
    task.writes = &counter_var;
    task.write_count = 1;
    rt_engine_push(engine, &task);
}

static bool add_one(void *argument, struct rt_error *error) {
    (void)argument, (void)error;
    counter++;
    return true;
}

static bool add_two(void *argument, struct rt_error *error) {
    push_on_counter((struct rt_task){.run = add_one});
    return add_one(argument, error);
}

static void *run_device(void *argument) {
    struct client *client = argument;
    sem_wait(&client->started);
    counter++;
    rt_operation_finish(client->operation, NULL);
    return NULL;
}

static void add_on_device(void *argument, struct rt_operation *operation) {
    struct client *client = *(struct client **)argument;
    client->operation = operation;
    sem_post(&client->started);
}

static bool read_and_fail(void *argument, struct rt_error *error) {
    (void)argument;
    assert(counter >= 2);
    return rt_fail(error, "as planned");
}

static void *run_client(void *argument) {
    struct client *client = argument;
    push_on_counter((struct rt_task){
        .start = add_on_device, .argument = &client, .argument_size = sizeof client});
    push_on_counter((struct rt_task){.run = add_two});
    rt_engine_push(engine, &(struct rt_task){.run = read_and_fail,
                                             .reads = &counter_var,
                                             .read_count = 1,
                                             .writes = &client->result,
                                             .write_count = 1});
    struct rt_error error;
    if (rt_engine_wait_for(engine, client->result, &error) ||
        strcmp(error.message, "as planned") != 0)
        rb_wrong_result("the error did not reach its waiter");
    rt_var_delete(engine, client->result, NULL, NULL);
    return NULL;
}

int main(void) {
    engine = rt_engine_create(rb_random(3));
    counter_var = rt_var_create();
    struct client clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        clients[i].result = rt_var_create();
        sem_init(&clients[i].started, 0, 0);
        pthread_create(&clients[i].device, NULL, run_device, &clients[i]);
        pthread_create(&clients[i].thread, NULL, run_client, &clients[i]);
    }
    for (int i = 0; i < CLIENTS; i++)
        pthread_join(clients[i].thread, NULL);

    struct rt_error error;
    if (rt_engine_wait_all(engine, &error))
        rb_wrong_result("waiting for all reported no error");
    if (counter != 3 * CLIENTS)
        rb_wrong_result("the counter is %d, not %d", counter, 3 * CLIENTS);
    rt_var_delete(engine, counter_var, NULL, NULL);
    rt_engine_destroy(engine);
    for (int i = 0; i < CLIENTS; i++)
        pthread_join(clients[i].device, NULL);
    return 0;
}
