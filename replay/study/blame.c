/* Which frame of an action's stack an explanation names: the function to mend. */
#include "replay/study/explain.h"

/* How many calls above an event the fault is looked for. Higher up are only event loops. */
enum { MAX_HELPERS = 3 };

static const struct rb_frame *from_outside(const GPtrArray *stack, size_t depth) {
    return stack->pdata[stack->len - 1 - depth];
}

/* How many outer calls all of a thread's actions from `first` to `last` are inside. */
static size_t shared_calls(const struct rb_action_log *log, uint32_t first, uint32_t last) {
    const struct rb_action *start = rb_action_at(log, first);
    size_t shared = start->stack->len;
    for (uint32_t i = first + 1; i <= last; i++) {
        const struct rb_action *action = rb_action_at(log, i);
        if (action->thread != start->thread || action->stack == start->stack ||
            action->stack->len == 0)
            continue;
        size_t depth = 0;
        for (; depth < MIN(shared, action->stack->len); depth++) {
            const struct rb_frame *a = from_outside(start->stack, depth);
            const struct rb_frame *b = from_outside(action->stack, depth);
            if (a->function != b->function || a->line != b->line)
                break;
        }
        shared = depth;
    }
    return shared;
}

/* The action with which the thread of `pair.first` goes on, if `pair.then` runs while it is
 * preempted; or else `pair.first`. */
static uint32_t resumption(const struct rb_action_log *log, struct rb_action_pair pair) {
    uint32_t thread = rb_thread_at(log, pair.first);
    if (!rb_latest_action(log, pair.then, thread)->preempted)
        return pair.first;
    for (uint32_t i = pair.then; i < log->actions->len; i++)
        if (rb_thread_at(log, i) == thread)
            return i;
    return pair.first;
}

/* The fault is that something can come between two actions of a thread. The function that makes
 * both calls is the one to mend, not the helpers that it calls. */
static uint32_t enclosing_frame(const struct rb_action_log *log, uint32_t action, uint32_t other) {
    const GPtrArray *stack = rb_action_at(log, action)->stack;
    size_t innermost = rb_stack_location_index(stack);
    size_t frame = stack->len - 1 - shared_calls(log, MIN(action, other), MAX(action, other));
    bool fits = frame >= innermost && frame <= innermost + MAX_HELPERS && frame < stack->len &&
                ((const struct rb_frame *)stack->pdata[frame])->user;
    return fits ? frame : innermost;
}

/* Two threads that meet in one helper are best shown in the same caller of it. */
static uint32_t matching_frame(const struct rb_action_log *log, struct rb_action_pair pair) {
    const GPtrArray *first = rb_action_at(log, pair.first)->stack;
    const GPtrArray *then = rb_action_at(log, pair.then)->stack;
    uint32_t wanted = enclosing_frame(log, pair.first, resumption(log, pair));
    for (uint32_t i = 0; i <= wanted; i++)
        if (i >= MIN(first->len, then->len) ||
            ((const struct rb_frame *)first->pdata[i])->function !=
                ((const struct rb_frame *)then->pdata[i])->function)
            return rb_stack_location_index(then);
    return wanted;
}

uint32_t rb_blamed_frame(const struct rb_explanation *explanation, uint32_t action) {
    const struct rb_action_log *log = explanation->log;
    const struct rb_action_pair *pairs = (const void *)explanation->cause->pairs->data;
    size_t count = explanation->cause->pairs->len;
    enum rb_ground ground = explanation->cause->ground;
    for (size_t i = 0;
         i < count && count <= 2 && ground != RB_GROUND_RACE && ground != RB_GROUND_QUEUE; i++) {
        if (action != pairs[i].first && action != pairs[i].then)
            continue;
        if (count == 1 && action == pairs[0].then)
            return matching_frame(log, pairs[0]);
        uint32_t other = count == 1                 ? resumption(log, pairs[0])
                         : action == pairs[i].first ? pairs[1 - i].then
                                                    : pairs[1 - i].first;
        if (rb_thread_at(log, other) == rb_thread_at(log, action))
            return enclosing_frame(log, action, other);
    }
    return rb_stack_location_index(rb_action_at(log, action)->stack);
}
