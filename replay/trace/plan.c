#include "replay/trace/plan.h"

#include <xxhash.h>

struct rb_decisions *rb_decisions_new(void) {
    struct rb_decisions *decisions = g_new(struct rb_decisions, 1);
    decisions->runs = g_array_new(FALSE, TRUE, sizeof(struct rb_run));
    decisions->choices = g_array_new(FALSE, TRUE, sizeof(struct rb_choice));
    return decisions;
}

struct rb_decisions *rb_decisions_copy(const struct rb_decisions *decisions) {
    struct rb_decisions *copy = rb_decisions_new();
    g_array_append_vals(copy->runs, decisions->runs->data, decisions->runs->len);
    g_array_append_vals(copy->choices, decisions->choices->data, decisions->choices->len);
    return copy;
}

static int compare_choices(const void *left, const void *right) {
    const struct rb_choice *a = left;
    const struct rb_choice *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

struct rb_decisions *rb_decisions_decode(const struct rb_plan *plan) {
    struct rb_decisions *decisions = rb_decisions_new();
    const struct rb_run *runs = (const struct rb_run *)(plan + 1);
    g_array_append_vals(decisions->runs, runs, plan->run_count);
    g_array_append_vals(decisions->choices, runs + plan->run_count, plan->choice_count);
    g_array_sort(decisions->choices, compare_choices);
    return decisions;
}

void rb_decisions_free(struct rb_decisions *decisions) {
    if (decisions == NULL)
        return;
    g_array_unref(decisions->runs);
    g_array_unref(decisions->choices);
    g_free(decisions);
}

uint64_t rb_decisions_events(const struct rb_decisions *decisions) {
    uint64_t events = 0;
    for (guint i = 0; i < decisions->runs->len; i++)
        events += rb_run_at(decisions, i)->events;
    return events;
}

uint32_t rb_decisions_preemptions(const struct rb_decisions *decisions) {
    uint32_t count = 0;
    for (guint i = 0; i < decisions->runs->len; i++)
        count += (rb_run_at(decisions, i)->flags & RB_RUN_PREEMPTED) != 0;
    return count;
}

uint64_t rb_decisions_hash(const struct rb_decisions *decisions) {
    uint64_t runs =
        XXH3_64bits(decisions->runs->data, decisions->runs->len * sizeof(struct rb_run));
    return XXH3_64bits_withSeed(decisions->choices->data,
                                decisions->choices->len * sizeof(struct rb_choice), runs);
}

void rb_decisions_add_run(struct rb_decisions *decisions, uint32_t thread, uint32_t events,
                          bool stalls) {
    if (events == 0)
        return;
    size_t count = decisions->runs->len;
    struct rb_run *last = count > 0 ? rb_run_at(decisions, count - 1) : NULL;
    if (last != NULL && last->thread == thread && !stalls) {
        last->events = MIN((uint64_t)last->events + events, RB_MAX_EVENTS);
        return;
    }
    struct rb_run run = {.thread = thread, .events = events, .flags = stalls ? RB_RUN_STALLS : 0};
    g_array_append_val(decisions->runs, run);
}

struct rb_decisions *rb_decisions_prefix(const struct rb_decisions *decisions, uint64_t last) {
    struct rb_decisions *prefix = rb_decisions_new();
    g_array_append_vals(prefix->choices, decisions->choices->data, decisions->choices->len);
    for (size_t i = 0; i < decisions->runs->len && last > 0; i++) {
        struct rb_run run = *rb_run_at(decisions, i);
        run.events = MIN(run.events, last);
        last -= run.events;
        g_array_append_val(prefix->runs, run);
    }
    return prefix;
}
