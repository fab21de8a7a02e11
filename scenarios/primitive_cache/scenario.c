/* A grouped convolution, run as one convolution for each group's slice of the weights. Then the
 * first group's weights are updated in place, as in fine-tuning, and that group runs again. */
#include "scenarios/support/support.h"

#include <pthread.h>

enum { GROUPS = 2, OUTPUTS = 8 };

static struct rt_array *image, *weights[GROUPS], *update;

static struct step {
    const char *name;
    int group;
    bool updates;
    struct rt_array *result;
    struct rb_oracle oracle;
} steps[] = {
    {.name = "first group", .group = 0},
    {.name = "second group", .group = 1},
    {.name = "first group, updated", .group = 0, .updates = true},
};

static void prepare(struct rt_runtime *runtime) {
    image = rb_input(runtime, "image", RT_SHAPE(1, 8, 3, 3), RT_NCHW8C, 1);
    update = rb_input(runtime, "update", RT_SHAPE(OUTPUTS, 8, 1, 1), RT_PLAIN, 2);
    struct rt_array *all =
        rb_input(runtime, "weights", RT_SHAPE(GROUPS * OUTPUTS, 8, 1, 1), RT_PLAIN, 3);
    for (int group = 0; group < GROUPS; group++) {
        struct rt_error error;
        weights[group] = rt_array_slice(all, group * OUTPUTS, (group + 1) * OUTPUTS, &error);
        rb_require(weights[group], &error);
    }
    rt_array_release(all);
}

static void *convolve(void *argument) {
    struct step *step = argument;
    if (step->updates)
        rb_apply_into(weights[0], rt_arithmetic(RT_ADD), RT_INPUTS(weights[0], update));
    step->result =
        rb_apply(rt_convolution((struct rt_window){0}, 1), RT_INPUTS(image, weights[step->group]));
    return NULL;
}

static void finish(void) {
    for (size_t i = 0; i < RT_COUNT(steps); i++) {
        rb_check(&steps[i].oracle, steps[i].name, steps[i].result);
        rt_array_release(steps[i].result);
    }
    RB_RELEASE(image, weights[0], weights[1], update);
}

/* Gives each step a new thread, and so an empty cache: no key can mislead it. */
static void reference(void) {
    for (size_t i = 0; i < RT_COUNT(steps); i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, convolve, &steps[i]) != 0)
            rt_die("cannot start a thread");
        pthread_join(thread, NULL);
    }
    finish();
}

static void run(void) {
    for (size_t i = 0; i < RT_COUNT(steps); i++)
        convolve(&steps[i]);
    finish();
}

int main(void) {
    return rb_scenario_main(
        (struct rb_scenario){.workers = 3, .prepare = prepare, .run = run, .reference = reference});
}
