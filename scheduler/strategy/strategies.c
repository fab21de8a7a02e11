#include "scheduler/strategy/strategies.h"

#include <string.h>

const struct rb_strategy *rb_strategy_named(const char *name) {
#define TRY(identifier, its_name, summary)                                                         \
    if (strcmp(name, its_name) == 0)                                                               \
        return &rb_strategy_##identifier;
    RB_FOR_EACH_STRATEGY(TRY)
    return NULL;
}
