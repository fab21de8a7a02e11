#include "replay/study/swap.h"

static bool takes(const struct rb_history *history, uint64_t lock, uint32_t from, uint32_t to,
                  uint32_t thread, bool others) {
    for (uint32_t i = from; i <= to; i++) {
        const struct rb_step *step = rb_step_at(history, i);
        if (step->address == lock && (step->thread != thread) == others && rb_step_takes_lock(step))
            return true;
    }
    return false;
}

/* A thread cannot be held back inside a critical section that the others must enter. */
static uint32_t holding_point(const struct rb_history *history, struct rb_conflict pair) {
    const struct rb_step *first = rb_step_at(history, pair.first);
    uint32_t point = pair.first;
    for (uint32_t hold = first->held; hold != 0; hold = rb_hold_at(history, hold)->outer) {
        uint32_t taken = rb_hold_at(history, hold)->step;
        uint64_t lock = rb_step_at(history, taken)->address;
        if (takes(history, lock, pair.first, pair.then, first->thread, true))
            point = taken;
    }
    while (point > 0 && rb_step_at(history, point)->continues)
        point--;
    return point;
}

static bool blocks(const struct rb_history *history, const struct rb_step *step, uint32_t from,
                   uint32_t to, uint32_t thread) {
    for (uint32_t hold = step->held; hold != 0; hold = rb_hold_at(history, hold)->outer) {
        uint64_t lock = rb_step_at(history, rb_hold_at(history, hold)->step)->address;
        if (takes(history, lock, from, to, thread, false))
            return true;
    }
    return false;
}

/* Nor can it resume before the other thread has left those that it must enter itself. */
static uint32_t resuming_point(const struct rb_history *history, struct rb_conflict pair,
                               uint32_t held_from) {
    uint32_t held = rb_step_at(history, pair.first)->thread;
    uint32_t runner = rb_step_at(history, pair.then)->thread;
    uint32_t last = pair.then, checked = 0;
    for (uint32_t i = pair.then; i < history->steps->len; i++) {
        const struct rb_step *step = rb_step_at(history, i);
        if (step->thread != runner)
            continue;
        last = i;
        if (step->held == 0 ||
            (step->held != checked && !blocks(history, step, held_from, pair.then, held)))
            break;
        checked = step->held;
    }
    return last;
}

struct rb_decisions *rb_swap(const struct rb_history *history, struct rb_conflict pair,
                             enum rb_swap_way way) {
    uint32_t held = rb_step_at(history, pair.first)->thread;
    uint32_t runner = rb_step_at(history, pair.then)->thread;
    uint32_t from = holding_point(history, pair);
    while (way == RB_SWAP_EARLY && from > 0 && rb_step_at(history, from - 1)->thread == held)
        from--;
    uint32_t to = resuming_point(history, pair, from);

    struct rb_decisions *decisions = rb_history_decisions(history);
    for (int late = 0; late <= 1; late++)
        for (uint32_t i = 0; i < history->steps->len; i++) {
            const struct rb_step *step = rb_step_at(history, i);
            bool goes_ahead = step->thread == runner ? i <= to
                                                     : way == RB_SWAP_EVERYONE &&
                                                           step->thread != held && i < pair.then;
            if (late != (i < from || goes_ahead))
                rb_decisions_add_step(decisions, step);
        }
    return decisions;
}

static bool is_alike(const struct rb_step *a, const struct rb_step *b) {
    return a->thread == b->thread && a->site == b->site && a->address == b->address;
}

/* The step of `other` that is the same visit of the same thread to the same site and object. */
static uint32_t counterpart(const struct rb_history *history, uint32_t index,
                            const struct rb_history *other) {
    const struct rb_step *wanted = rb_step_at(history, index);
    uint32_t visits = 0;
    for (uint32_t i = 0; i <= index; i++) {
        const struct rb_step *step = rb_step_at(history, i);
        visits += is_alike(step, wanted);
    }
    for (uint32_t i = 0; i < other->steps->len; i++) {
        const struct rb_step *step = rb_step_at(other, i);
        if (is_alike(step, wanted) && --visits == 0)
            return i;
    }
    return RB_NO_STEP;
}

bool rb_is_swapped(const struct rb_history *history, struct rb_conflict pair,
                   const struct rb_history *other) {
    return counterpart(history, pair.then, other) < counterpart(history, pair.first, other);
}
