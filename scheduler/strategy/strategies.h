/* The built-in strategies. */
#ifndef RB_STRATEGIES_H
#define RB_STRATEGIES_H

#include "scheduler/strategy/list.h"

#include <racebench/strategy.h>

#define RB_DECLARE_STRATEGY(identifier, ...)                                                       \
    extern const struct rb_strategy rb_strategy_##identifier;
RB_FOR_EACH_STRATEGY(RB_DECLARE_STRATEGY)

/* Parts of `auto`, which have no name on the command line. */
extern const struct rb_strategy rb_strategy_ambush;
extern const struct rb_strategy rb_strategy_delay;
extern const struct rb_strategy rb_strategy_lockstep;
extern const struct rb_strategy rb_strategy_focus;
extern const struct rb_strategy rb_strategy_late_writes;
extern const struct rb_strategy rb_strategy_race_rerun;

/* What rb_strategy_pct learns in a block. */
struct rb_pct_memory {
    uint32_t steps; /* the most that one schedule has had */
};

/* The strategy that '--scheduler NAME' means, or NULL if there is none. */
const struct rb_strategy *rb_strategy_named(const char *name);

#endif
