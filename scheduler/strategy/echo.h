/* Repeats a schedule that showed a new data race, to see what damage the race can do.
 *
 * The racing accesses were no points in that schedule, so nothing could run between them. If the
 * race is rare, no other schedule of the block will reach it again by chance.
 */
#ifndef RB_ECHO_H
#define RB_ECHO_H

#include "scheduler/strategy/vector.h"

enum { RB_MAX_SCRIPT_TURNS = 2048 };

/* Consecutive points of one thread. */
struct rb_script_turn {
    uint32_t thread, points;
};

/* Who ran when, in one schedule. */
struct rb_script {
    struct rb_script_turn *turns;
    uint32_t count, capacity;
    uint64_t plain_sites; /* a bit for each site whose plain accesses were points */
};

/* What rb_strategy_echo learns in a block. */
struct rb_echo_memory {
    uint32_t echoes_left;
    uint32_t new_points; /* in the script; RB_NONE until the first echo has counted them */
    uint32_t turn_count;
    uint64_t plain_sites;
    struct rb_script_turn turns[RB_MAX_SCRIPT_TURNS];
};

/* A plain access's bit in `plain_sites`, or 0 for any other event. */
static inline uint64_t rb_plain_site_bit(const struct rb_event *event) {
    bool plain = event->op == RB_OP_READ || event->op == RB_OP_WRITE || event->op == RB_OP_FREE;
    return plain ? UINT64_C(1) << rb_mix(event->site) % 64 : 0;
}

/* Adds a chosen event to a script that starts as zeros. */
static inline void rb_script_add(struct rb_script *script, const struct rb_event *event,
                                 rb_allocator *allocate) {
    if (script->count > RB_MAX_SCRIPT_TURNS)
        return;
    script->plain_sites |= rb_plain_site_bit(event);
    if (!script->count || script->turns[script->count - 1].thread != event->thread) {
        script->turns = rb_grow(allocate, script->turns, &script->capacity, script->count + 1,
                                sizeof *script->turns);
        script->turns[script->count++].thread = event->thread;
    }
    script->turns[script->count - 1].points++;
}

/* Gives rb_strategy_echo a script to repeat, unless it is too long. */
void rb_echo_load(struct rb_echo_memory *memory, const struct rb_script *script);

#endif
