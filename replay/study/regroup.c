/* A topological sort of the steps by their conflicts. It stays in one thread until that needs a
 * step of another, and then goes to the thread that the chain of needs ends in. */
#include "replay/study/regroup.h"

#include "replay/study/conflict.h"

struct sorter {
    const struct rb_history *history;
    GArray *conflicts;
    uint32_t *next;      /* for each step, its thread's next one, or RB_NO_STEP */
    uint32_t *unchecked; /* for each step, the first of its conflicts not known to be met */
    uint32_t *pending;   /* for each thread, its first step that is not placed, or RB_NO_STEP */
    uint32_t *creation;  /* for each thread, the step that created it, or RB_NO_STEP */
    struct rb_decisions *sorted;
};

static uint32_t thread_of(const struct sorter *sorter, uint32_t step) {
    return rb_step_at(sorter->history, step)->thread;
}

static bool is_placed(const struct sorter *sorter, uint32_t step) {
    return step == RB_NO_STEP || step < sorter->pending[thread_of(sorter, step)];
}

/* A step that must come before the event that starts at `step`, or RB_NO_STEP. */
static uint32_t unmet_need(struct sorter *sorter, uint32_t step) {
    uint32_t creation = sorter->creation[thread_of(sorter, step)];
    if (!is_placed(sorter, creation))
        return creation;
    const struct rb_conflict *conflicts = (const void *)sorter->conflicts->data;
    do {
        uint32_t *at = &sorter->unchecked[step];
        for (; *at < sorter->conflicts->len && conflicts[*at].then == step; ++*at)
            if (!is_placed(sorter, conflicts[*at].first))
                return conflicts[*at].first;
        step = sorter->next[step];
    } while (step != RB_NO_STEP && rb_step_at(sorter->history, step)->continues);
    return RB_NO_STEP;
}

/* Places the thread's steps up to `last`, or until one needs another thread. Returns that need. */
static uint32_t advance(struct sorter *sorter, uint32_t thread, uint32_t last) {
    for (uint32_t *step = &sorter->pending[thread]; *step != RB_NO_STEP;
         *step = sorter->next[*step]) {
        const struct rb_step *next = rb_step_at(sorter->history, *step);
        if (*step > last && !next->continues)
            break;
        uint32_t need = unmet_need(sorter, *step);
        if (need != RB_NO_STEP)
            return need;
        rb_decisions_add_step(sorter->sorted, next);
    }
    return RB_NO_STEP;
}

static void place(struct sorter *sorter, uint32_t goal, bool eager) {
    g_autoptr(GArray) goals = g_array_new(false, false, sizeof goal);
    g_array_append_val(goals, goal);
    while (goals->len > 0) {
        uint32_t step = g_array_index(goals, uint32_t, goals->len - 1);
        if (is_placed(sorter, step)) {
            g_array_set_size(goals, goals->len - 1);
            continue;
        }
        uint32_t need = advance(sorter, thread_of(sorter, step), eager ? RB_NO_STEP : step);
        if (!is_placed(sorter, step))
            g_array_append_val(goals, need);
    }
}

static uint32_t *new_steps(size_t count) {
    uint32_t *steps = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        steps[i] = RB_NO_STEP;
    return steps;
}

struct rb_decisions *rb_regroup(const struct rb_history *history, uint32_t goal, bool eager) {
    uint32_t count = history->steps->len;
    g_autoptr(GArray) conflicts = rb_find_conflicts(history, 1, false);
    g_autofree uint32_t *next = new_steps(count);
    g_autofree uint32_t *unchecked = new_steps(count);
    g_autofree uint32_t *pending = new_steps(RB_MAX_THREADS + 1);
    g_autofree uint32_t *creation = new_steps(RB_MAX_THREADS + 1);

    for (uint32_t i = conflicts->len; i-- > 0;)
        unchecked[g_array_index(conflicts, struct rb_conflict, i).then] = i;
    for (uint32_t i = count; i-- > 0;) {
        next[i] = pending[rb_step_at(history, i)->thread];
        pending[rb_step_at(history, i)->thread] = i;
    }
    for (uint32_t i = 0, thread = 1; i < count && thread <= RB_MAX_THREADS; i++)
        if (rb_step_at(history, i)->op == RB_OP_CREATE && i < pending[thread])
            creation[thread++] = i;

    struct sorter sorter = {
        history, conflicts, next, unchecked, pending, creation, rb_history_decisions(history)};
    place(&sorter, goal, eager);
    for (uint32_t i = count; i-- > 0;)
        if (!is_placed(&sorter, i))
            place(&sorter, i, true);
    return sorter.sorted;
}
