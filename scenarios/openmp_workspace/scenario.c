/* Two workers each take the medians of a matrix, and so each leads an OpenMP team. */
#include "scenarios/support/support.h"

enum { MATRICES = 2, ROWS = 4, COLUMNS = 3 };

static const float values[MATRICES][ROWS * COLUMNS] = {
    {3, 1, 2, 4, 6, 5, 9, 8, 7, 11, 10, 12}, {-3, -1, -2, -4, -6, -5, -9, -8, -7, 1, 3, 5}};
static float medians[MATRICES][ROWS] = {{2, 5, 8, 11}, {-2, -5, -8, 3}};
static struct rt_array *matrices[MATRICES];

static void prepare(struct rt_runtime *runtime) {
    for (int i = 0; i < MATRICES; i++)
        matrices[i] = rb_array(runtime, "matrix", RT_SHAPE(ROWS, COLUMNS), RT_PLAIN, values[i]);
}

/* The answers are known, and the naive engine's team could go wrong too. */
static void skip_reference(void) {
    rb_release(matrices, MATRICES);
}

static void run(void) {
    struct rt_array *results[MATRICES];
    for (int i = 0; i < MATRICES; i++)
        results[i] = rb_apply(rt_median(), RT_INPUTS(matrices[i]));
    for (int i = 0; i < MATRICES; i++)
        rb_check(&(struct rb_oracle){medians[i]}, "medians", results[i]);
    rb_release(results, MATRICES);
    rb_release(matrices, MATRICES);
}

int main(void) {
    return rb_scenario_main((struct rb_scenario){
        .workers = 2, .prepare = prepare, .run = run, .reference = skip_reference});
}
