/* What rb_strategy_reads_from learns in a block. */
#ifndef RB_READS_FROM_H
#define RB_READS_FROM_H

#include "scheduler/strategy/profile.h"

enum { RB_MAX_WISHES = 4, RB_MAX_WISH_LISTS = 32 };

/* That an event at place `read` sees, or does not see, the value left by one at place `write`. */
struct rb_wish {
    uint16_t read, write;
    bool sees;
};

struct rb_wish_list {
    uint32_t count;
    struct rb_wish wishes[RB_MAX_WISHES];
};

struct rb_reads_from_memory {
    struct rb_profile profile; /* first, so this also serves the strategies that need only it */
    uint32_t lists_kept;       /* the last RB_MAX_WISH_LISTS of them are in `lists` */
    struct rb_wish_list lists[RB_MAX_WISH_LISTS];
};

#endif
