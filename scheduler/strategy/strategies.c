#include "scheduler/strategy/strategies.h"

#include <string.h>

const struct rb_strategy *rb_strategy_named(const char *name) {
    static const struct rb_strategy *const all[] = {
        &rb_strategy_auto, &rb_strategy_random,     &rb_strategy_pct,       &rb_strategy_pos,
        &rb_strategy_surw, &rb_strategy_reads_from, &rb_strategy_exhaustive};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++)
        if (strcmp(all[i]->name, name) == 0)
            return all[i];
    return NULL;
}
