/* A client sends requests one at a time to an engine whose worker polls between them. */
#include "scenarios/support/support.h"

enum { REQUESTS = 3 };

static struct rt_array *input;

static void prepare(struct rt_runtime *runtime) {
    input = rb_input(runtime, "input", RT_SHAPE(16), RT_PLAIN, 1);
}

static void run(void) {
    static struct rb_oracle oracle;
    for (int request = 0; request < REQUESTS; request++) {
        struct rt_array *doubled = rb_apply(rt_arithmetic(RT_ADD), RT_INPUTS(input, input));
        rb_check(&oracle, "doubled input", doubled);
        rt_array_release(doubled);
    }
    rt_array_release(input);
}

int main(void) {
    return rb_scenario_main(
        (struct rb_scenario){.workers = 1, .polls = true, .prepare = prepare, .run = run});
}
