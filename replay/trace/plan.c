#include "replay/trace/plan.h"

#include <xxhash.h>

struct rb_full_plan *rb_plan_new(void) {
    struct rb_full_plan *plan = g_new(struct rb_full_plan, 1);
    plan->runs = g_array_new(FALSE, TRUE, sizeof(struct rb_run));
    plan->choices = g_array_new(FALSE, TRUE, sizeof(struct rb_choice));
    return plan;
}

struct rb_full_plan *rb_plan_copy(const struct rb_full_plan *plan) {
    struct rb_full_plan *copy = rb_plan_new();
    g_array_append_vals(copy->runs, plan->runs->data, plan->runs->len);
    g_array_append_vals(copy->choices, plan->choices->data, plan->choices->len);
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

struct rb_full_plan *rb_plan_decode(const struct rb_plan *counts) {
    struct rb_full_plan *plan = rb_plan_new();
    const struct rb_run *runs = (const struct rb_run *)(counts + 1);
    g_array_append_vals(plan->runs, runs, counts->run_count);
    g_array_append_vals(plan->choices, runs + counts->run_count, counts->choice_count);
    g_array_sort(plan->choices, compare_choices);
    return plan;
}

void rb_plan_free(struct rb_full_plan *plan) {
    if (plan == NULL)
        return;
    g_array_unref(plan->runs);
    g_array_unref(plan->choices);
    g_free(plan);
}

uint64_t rb_plan_events(const struct rb_full_plan *plan) {
    uint64_t events = 0;
    for (guint i = 0; i < plan->runs->len; i++)
        events += rb_run_at(plan, i)->events;
    return events;
}

uint32_t rb_plan_preemptions(const struct rb_full_plan *plan) {
    uint32_t count = 0;
    for (guint i = 0; i < plan->runs->len; i++)
        count += (rb_run_at(plan, i)->flags & RB_RUN_PREEMPTED) != 0;
    return count;
}

uint32_t rb_plan_stale_loads(const struct rb_full_plan *plan) {
    uint32_t count = 0;
    for (guint i = 0; i < plan->choices->len; i++)
        count += g_array_index(plan->choices, struct rb_choice, i).kind == RB_CHOICE_STALE_LOAD;
    return count;
}

uint64_t rb_plan_hash(const struct rb_full_plan *plan) {
    uint64_t runs = XXH3_64bits(plan->runs->data, plan->runs->len * sizeof(struct rb_run));
    return XXH3_64bits_withSeed(plan->choices->data, plan->choices->len * sizeof(struct rb_choice),
                                runs);
}

void rb_plan_add_run(struct rb_full_plan *plan, uint32_t thread, uint32_t events, bool stalls) {
    if (events == 0)
        return;
    size_t count = plan->runs->len;
    struct rb_run *last = count > 0 ? rb_run_at(plan, count - 1) : NULL;
    if (last != NULL && last->thread == thread && !stalls) {
        last->events = MIN((uint64_t)last->events + events, RB_MAX_EVENTS);
        return;
    }
    struct rb_run run = {.thread = thread, .events = events, .flags = stalls ? RB_RUN_STALLS : 0};
    g_array_append_val(plan->runs, run);
}

struct rb_full_plan *rb_plan_prefix(const struct rb_full_plan *plan, uint64_t last) {
    struct rb_full_plan *prefix = rb_plan_new();
    g_array_append_vals(prefix->choices, plan->choices->data, plan->choices->len);
    for (size_t i = 0; i < plan->runs->len && last > 0; i++) {
        struct rb_run run = *rb_run_at(plan, i);
        run.events = MIN(run.events, last);
        last -= run.events;
        g_array_append_val(prefix->runs, run);
    }
    return prefix;
}

struct rb_full_plan *rb_plan_compact(const struct rb_full_plan *plan) {
    struct rb_full_plan *compact = rb_plan_prefix(plan, 0);
    for (size_t i = 0; i < plan->runs->len; i++) {
        const struct rb_run *run = rb_run_at(plan, i);
        rb_plan_add_run(compact, run->thread, run->events, (run->flags & RB_RUN_STALLS) != 0);
    }
    return compact;
}
