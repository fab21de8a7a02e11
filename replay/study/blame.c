/* Which frame of a step's stack an explanation names: the function to mend. */
#include "replay/study/explain.h"

/* How many calls above an event the fault is looked for. Higher up are only event loops. */
enum { MAX_HELPERS = 3 };

static const struct rb_frame *from_outside(const GPtrArray *stack, size_t depth) {
    return stack->pdata[stack->len - 1 - depth];
}

/* How many outer calls all of a thread's steps from `first` to `last` are inside. */
static size_t shared_calls(const struct rb_history *history, uint32_t first, uint32_t last) {
    const struct rb_step *start = rb_step_at(history, first);
    size_t shared = start->stack->len;
    for (uint32_t i = first + 1; i <= last; i++) {
        const struct rb_step *step = rb_step_at(history, i);
        if (step->thread != start->thread || step->stack == start->stack || step->stack->len == 0)
            continue;
        size_t depth = 0;
        for (; depth < MIN(shared, step->stack->len); depth++) {
            const struct rb_frame *a = from_outside(start->stack, depth);
            const struct rb_frame *b = from_outside(step->stack, depth);
            if (a->function != b->function || a->line != b->line)
                break;
        }
        shared = depth;
    }
    return shared;
}

/* The step with which the thread of `pair.first` goes on, if `pair.then` runs while it is
 * preempted; or else `pair.first`. */
static uint32_t resumption(const struct rb_history *history, struct rb_conflict pair) {
    uint32_t thread = rb_step_at(history, pair.first)->thread;
    if (!rb_latest_step(history, pair.then, thread)->preempted)
        return pair.first;
    for (uint32_t i = pair.then; i < history->steps->len; i++)
        if (rb_step_at(history, i)->thread == thread)
            return i;
    return pair.first;
}

/* The fault is that something can come between two steps of a thread. The function that makes both
 * calls is the one to mend, not the helpers that it calls. */
static uint32_t enclosing_frame(const struct rb_history *history, uint32_t step, uint32_t other) {
    const GPtrArray *stack = rb_step_at(history, step)->stack;
    size_t innermost = rb_stack_location_index(stack);
    size_t frame = stack->len - 1 - shared_calls(history, MIN(step, other), MAX(step, other));
    bool fits = frame >= innermost && frame <= innermost + MAX_HELPERS && frame < stack->len &&
                ((const struct rb_frame *)stack->pdata[frame])->user;
    return fits ? frame : innermost;
}

/* Two threads that meet in one helper are best shown in the same caller of it. */
static uint32_t matching_frame(const struct rb_history *history, struct rb_conflict pair) {
    const GPtrArray *first = rb_step_at(history, pair.first)->stack;
    const GPtrArray *then = rb_step_at(history, pair.then)->stack;
    uint32_t wanted = enclosing_frame(history, pair.first, resumption(history, pair));
    for (uint32_t i = 0; i <= wanted; i++)
        if (i >= MIN(first->len, then->len) ||
            ((const struct rb_frame *)first->pdata[i])->function !=
                ((const struct rb_frame *)then->pdata[i])->function)
            return rb_stack_location_index(then);
    return wanted;
}

uint32_t rb_telling_frame(const struct rb_explanation *explanation, uint32_t step) {
    const struct rb_history *history = explanation->history;
    const struct rb_conflict *pairs = (const void *)explanation->cause->pairs->data;
    size_t count = explanation->cause->pairs->len;
    for (size_t i = 0; i < count && count <= 2 && explanation->finding->kind != RB_DATA_RACE; i++) {
        if (step != pairs[i].first && step != pairs[i].then)
            continue;
        if (count == 1 && step == pairs[0].then)
            return matching_frame(history, pairs[0]);
        uint32_t other = count == 1               ? resumption(history, pairs[0])
                         : step == pairs[i].first ? pairs[1 - i].then
                                                  : pairs[1 - i].first;
        if (rb_step_at(history, other)->thread == rb_step_at(history, step)->thread)
            return enclosing_frame(history, step, other);
    }
    return rb_stack_location_index(rb_step_at(history, step)->stack);
}
