#include "replay/study/swap.h"

static bool takes(const struct rb_action_log *log, uint64_t lock, uint32_t from, uint32_t to,
                  uint32_t thread, bool others) {
    for (uint32_t i = from; i <= to; i++) {
        const struct rb_action *action = rb_action_at(log, i);
        if (action->address == lock && (action->thread != thread) == others &&
            rb_action_takes_lock(action))
            return true;
    }
    return false;
}

/* A thread cannot be held back inside a critical section that the others must enter. */
static uint32_t holding_point(const struct rb_action_log *log, struct rb_action_pair pair) {
    const struct rb_action *first = rb_action_at(log, pair.first);
    uint32_t point = pair.first;
    for (uint32_t hold = first->held; hold != 0; hold = rb_held_lock_at(log, hold)->outer) {
        uint32_t taken = rb_held_lock_at(log, hold)->action;
        uint64_t lock = rb_action_at(log, taken)->address;
        if (takes(log, lock, pair.first, pair.then, first->thread, true))
            point = taken;
    }
    while (point > 0 && rb_action_at(log, point)->continues)
        point--;
    return point;
}

static bool blocks(const struct rb_action_log *log, const struct rb_action *action, uint32_t from,
                   uint32_t to, uint32_t thread) {
    for (uint32_t hold = action->held; hold != 0; hold = rb_held_lock_at(log, hold)->outer) {
        uint64_t lock = rb_action_at(log, rb_held_lock_at(log, hold)->action)->address;
        if (takes(log, lock, from, to, thread, false))
            return true;
    }
    return false;
}

/* Nor can it resume before the other thread has left those that it must enter itself. */
static uint32_t resuming_point(const struct rb_action_log *log, struct rb_action_pair pair,
                               uint32_t held_from) {
    uint32_t held = rb_thread_at(log, pair.first);
    uint32_t runner = rb_thread_at(log, pair.then);
    uint32_t last = pair.then, checked = 0;
    for (uint32_t i = pair.then; i < log->actions->len; i++) {
        const struct rb_action *action = rb_action_at(log, i);
        if (action->thread != runner)
            continue;
        last = i;
        if (action->held == 0 ||
            (action->held != checked && !blocks(log, action, held_from, pair.then, held)))
            break;
        checked = action->held;
    }
    return last;
}

/* The last action of the preemption during which `pair.then` runs, if its site runs again
 * meanwhile; or RB_NO_ACTION. */
static uint32_t end_of_preemption(const struct rb_action_log *log, struct rb_action_pair pair) {
    uint32_t held = rb_thread_at(log, pair.first), end = pair.then, repeats = 0;
    if (!rb_action_at(log, pair.first)->preempted ||
        rb_latest_action(log, pair.then, held) != rb_action_at(log, pair.first))
        return RB_NO_ACTION;
    while (end + 1 < log->actions->len && rb_thread_at(log, end + 1) != held)
        repeats += rb_action_at(log, ++end)->site == rb_action_at(log, pair.then)->site;
    return repeats > 0 ? end : RB_NO_ACTION;
}

GArray *rb_swap(const struct rb_action_log *log, struct rb_action_pair pair, enum rb_swap_way way) {
    uint32_t held = rb_thread_at(log, pair.first);
    uint32_t runner = rb_thread_at(log, pair.then);
    uint32_t from = holding_point(log, pair);
    while (way == RB_SWAP_EARLY && from > 0 && rb_thread_at(log, from - 1) == held)
        from--;
    uint32_t to =
        way == RB_SWAP_LATE ? end_of_preemption(log, pair) : resuming_point(log, pair, from);
    if (to == RB_NO_ACTION)
        return NULL;
    uint32_t others_until = way == RB_SWAP_LATE ? to + 1 : way == RB_SWAP_EVERYONE ? pair.then : 0;

    GArray *order = g_array_sized_new(false, false, sizeof(uint32_t), log->actions->len);
    for (int late = 0; late <= 1; late++)
        for (uint32_t i = 0; i < log->actions->len; i++) {
            const struct rb_action *action = rb_action_at(log, i);
            bool goes_ahead =
                action->thread == runner ? i <= to : action->thread != held && i < others_until;
            if (late != (i < from || goes_ahead))
                g_array_append_val(order, i);
        }
    return order;
}

static bool is_alike(const struct rb_action *a, const struct rb_action *b) {
    return a->thread == b->thread && a->site == b->site && a->address == b->address;
}

/* The action of `other` that is the same visit of the same thread to the same site and object. */
static uint32_t counterpart(const struct rb_action_log *log, uint32_t index,
                            const struct rb_action_log *other) {
    const struct rb_action *wanted = rb_action_at(log, index);
    uint32_t visits = 0;
    for (uint32_t i = 0; i <= index; i++) {
        const struct rb_action *action = rb_action_at(log, i);
        visits += is_alike(action, wanted);
    }
    for (uint32_t i = 0; i < other->actions->len; i++) {
        const struct rb_action *action = rb_action_at(other, i);
        if (is_alike(action, wanted) && --visits == 0)
            return i;
    }
    return RB_NO_ACTION;
}

bool rb_is_swapped(const struct rb_action_log *log, struct rb_action_pair pair,
                   const struct rb_action_log *other) {
    return counterpart(log, pair.then, other) < counterpart(log, pair.first, other);
}
