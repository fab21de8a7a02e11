/* A random walk: at every point, any offered thread with equal chance. */
#include "scheduler/strategy/strategies.h"

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    (void)memory;
    uint64_t *generator = schedule->allocate(sizeof *generator);
    *generator = rb_mix(schedule->seed);
    return generator;
}

static uint32_t choose(void *generator, const struct rb_point *point) {
    return rb_draw_below(generator, point->offered_count);
}

const struct rb_strategy rb_strategy_random = {
    .version = RB_STRATEGY_VERSION, .name = "random", .begin = begin, .choose = choose};
