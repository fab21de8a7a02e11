/* Partial-order sampling (Yuan et al., CAV 2018).
 *
 * Every pending event has a random priority, and the highest runs. An event draws a new one when
 * another that conflicts with it has run, so an unlucky draw delays it past one rival, not all.
 * Unlike the paper, the start, end and join of a thread run at once.
 */
#include "scheduler/strategy/sampling.h"
#include "scheduler/strategy/strategies.h"

static void *begin(const void *memory, const struct rb_schedule *schedule) {
    (void)memory;
    struct rb_sampling *sampling = schedule->allocate(sizeof *sampling);
    *sampling = rb_sampling_for(schedule);
    return sampling;
}

static uint32_t choose(void *sampling, const struct rb_point *point) {
    return rb_sample(sampling, point, NULL, NULL);
}

const struct rb_strategy rb_strategy_pos = {
    .version = RB_STRATEGY_VERSION,
    .name = "pos",
    .begin = begin,
    .choose = choose,
};
