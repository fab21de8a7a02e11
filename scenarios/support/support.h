/* What scenarios share: inputs, the oracle, and calls into the runtime that must not fail. Any
 * thread may call these. */
#ifndef SCENARIOS_SUPPORT_SUPPORT_H
#define SCENARIOS_SUPPORT_SUPPORT_H

#include "runtime/runtime.h"

#include <racebench/racebench.h>

/* Reports the runtime's error as a wrong result, unless the call succeeded. */
void rb_require(bool succeeded, const struct rt_error *error);

/* Whole numbers from -3 to 3, drawn from `seed`. Sums and products of such numbers are exact, so
 * they come out the same on every CPU. */
void rb_draw_values(float *values, size_t count, unsigned seed);

/* An f32 array of given values, or of drawn ones. Neither pushes anything, so no worker starts. */
struct rt_array *rb_array(struct rt_runtime *runtime, const char *name, struct rt_shape shape,
                          enum rt_layout layout, const float *values);
struct rt_array *rb_input(struct rt_runtime *runtime, const char *name, struct rt_shape shape,
                          enum rt_layout layout, unsigned seed);

/* rt_apply and rt_apply_into, for calls that must succeed. */
struct rt_array *rb_apply(struct rt_op op, const struct rt_array *const inputs[], size_t count);
void rb_apply_into(const struct rt_array *output, struct rt_op op,
                   const struct rt_array *const inputs[], size_t count);

/* Compiles the graph with `output` as its one result, and clears it. */
struct rt_cached_graph *rb_compile(struct rt_runtime *runtime, struct rt_graph *graph,
                                   rt_node output);

/* Calls a graph from rb_compile, and returns its result. */
struct rt_array *rb_call(struct rt_cached_graph *graph, const struct rt_array *const inputs[],
                         size_t count);

/* Adds an rb_input to the graph as a constant. */
rt_node rb_constant(struct rt_graph *graph, struct rt_runtime *runtime, const char *name,
                    struct rt_shape shape, unsigned seed);

void rb_release(struct rt_array *const arrays[], size_t count);
#define RB_RELEASE(...)                                                                            \
    rb_release((struct rt_array *[]){__VA_ARGS__}, RT_COUNT(((struct rt_array *[]){__VA_ARGS__})))

/* The right values of one f32 result. All zero until they are given or learned. */
struct rb_oracle {
    float *values;
};

/* Reads `result`. A call with an empty oracle, made on the naive engine, learns the values. Other
 * calls report a wrong result, under `name`, unless they read the same. */
void rb_check(struct rb_oracle *oracle, const char *name, const struct rt_array *result);

/* Runs `client(0)` to `client(count - 1)`, each on a thread, and joins them. */
enum { RB_MAX_CLIENTS = 4 };
void rb_run_clients(int count, void (*client)(int index));

struct rb_scenario {
    unsigned workers;
    /* Builds the inputs, and pushes nothing. */
    void (*prepare)(struct rt_runtime *runtime);
    /* Does the work, checks it, and releases what `prepare` built. */
    void (*run)(void);
    /* Stands in for `run` on the naive engine, if a faulty variant would go wrong there too. */
    void (*reference)(void);
    /* Ends once the engine is idle, and `run` releases nothing. That saves a quarter of a short
     * schedule, and leaves deletion and shutdown to other scenarios. */
    bool skips_shutdown;
    bool polls; /* as in rt_options */
};

/* Prepares and runs the scenario twice, and returns main's exit status. The first time is on the
 * naive engine, which teaches the oracles and has oneDNN generate its kernels. The second time is
 * on the workers, and every schedule starts just before that run. */
int rb_scenario_main(struct rb_scenario scenario);

#endif
