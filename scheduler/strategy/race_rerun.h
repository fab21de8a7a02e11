/* Repeats a schedule that showed a new data race, to see what damage the race can do.
 *
 * The racing accesses were no points in that schedule, so nothing could run between them. If the
 * race is rare, no other schedule of the block will reach it again by chance.
 */
#ifndef RB_RACE_RERUN_H
#define RB_RACE_RERUN_H

#include "scheduler/strategy/vector.h"

enum { RB_MAX_LISTED_TURNS = 2048 };

/* Consecutive points of one thread. */
struct rb_turn_entry {
    uint32_t thread, points;
};

/* Who ran when, in one schedule. */
struct rb_turn_list {
    struct rb_turn_entry *turns;
    uint32_t count, capacity;
    uint64_t plain_sites; /* a bit for each site whose plain accesses were points */
};

/* What rb_strategy_race_rerun learns in a block. */
struct rb_rerun_memory {
    uint32_t reruns_left;
    uint32_t new_points; /* in the list of turns; RB_NONE until the first rerun has counted them */
    uint32_t turn_count;
    uint64_t plain_sites;
    struct rb_turn_entry turns[RB_MAX_LISTED_TURNS];
};

/* A plain access's bit in `plain_sites`, or 0 for any other event. */
static inline uint64_t rb_plain_site_bit(const struct rb_event *event) {
    bool plain = event->op == RB_OP_READ || event->op == RB_OP_WRITE || event->op == RB_OP_FREE;
    return plain ? UINT64_C(1) << rb_mix(event->site) % 64 : 0;
}

/* Adds a chosen event to a list of turns that starts as zeros. */
static inline void rb_turn_list_add(struct rb_turn_list *list, const struct rb_event *event,
                                    rb_allocator *allocate) {
    if (list->count > RB_MAX_LISTED_TURNS)
        return;
    list->plain_sites |= rb_plain_site_bit(event);
    if (!list->count || list->turns[list->count - 1].thread != event->thread) {
        list->turns = rb_grow_array(allocate, list->turns, &list->capacity, list->count + 1,
                                    sizeof *list->turns);
        list->turns[list->count++].thread = event->thread;
    }
    list->turns[list->count - 1].points++;
}

/* Gives rb_strategy_race_rerun a list of turns to repeat, unless it is too long. */
void rb_rerun_load(struct rb_rerun_memory *memory, const struct rb_turn_list *list);

#endif
