/* The built-in strategies. */
#ifndef RB_STRATEGIES_H
#define RB_STRATEGIES_H

#include <racebench/strategy.h>

extern const struct rb_strategy rb_strategy_auto;
extern const struct rb_strategy rb_strategy_random;
extern const struct rb_strategy rb_strategy_pct;
extern const struct rb_strategy rb_strategy_pos;
extern const struct rb_strategy rb_strategy_surw;
extern const struct rb_strategy rb_strategy_reads_from;
extern const struct rb_strategy rb_strategy_exhaustive;

/* Parts of `auto`, which have no name on the command line. */
extern const struct rb_strategy rb_strategy_delay;
extern const struct rb_strategy rb_strategy_focus;
extern const struct rb_strategy rb_strategy_stale;
extern const struct rb_strategy rb_strategy_echo;

/* The strategy that '--scheduler NAME' means, or NULL if there is none. */
const struct rb_strategy *rb_strategy_named(const char *name);

#endif
