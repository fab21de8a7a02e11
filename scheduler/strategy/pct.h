/* What rb_strategy_pct learns in a block. */
#ifndef RB_PCT_H
#define RB_PCT_H

#include <stdint.h>

struct rb_pct_memory {
    uint32_t steps; /* the most that one schedule has had */
};

#endif
