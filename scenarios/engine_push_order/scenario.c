/* Two replicas each raise their own array to the maximum of both. Either order gives the same
 * result, but each operation lists its own array first. */
#include "scenarios/support/support.h"

static struct rt_array *replicas[2];

static void prepare(struct rt_runtime *runtime) {
    replicas[0] = rb_input(runtime, "first replica", RT_SHAPE(16), RT_PLAIN, 1);
    replicas[1] = rb_input(runtime, "second replica", RT_SHAPE(16), RT_PLAIN, 2);
}

static void client(int index) {
    static struct rb_oracle oracles[2];
    struct rt_array *own = replicas[index];
    rb_apply_into(own, rt_arithmetic(RT_MAXIMUM), RT_INPUTS(own, replicas[1 - index]));
    rb_check(&oracles[index], "maximum of the replicas", own);
}

static void run(void) {
    rb_run_clients(2, client);
    rb_release(replicas, 2);
}

int main(void) {
    return rb_scenario_main((struct rb_scenario){.workers = 2, .prepare = prepare, .run = run});
}
