/* A topological sort of the actions by their conflicts. It stays in one thread until that needs a
 * action of another, and then goes to the thread that the chain of needs ends in. */
#include "replay/study/regroup.h"

#include "replay/study/conflict.h"

struct sorter {
    const struct rb_action_log *log;
    GArray *conflicts;
    uint32_t *next;      /* for each action, its thread's next one, or RB_NO_ACTION */
    uint32_t *unchecked; /* for each action, the first of its conflicts not known to be met */
    uint32_t *pending;   /* for each thread, its first action that is not placed, or RB_NO_ACTION */
    uint32_t *creation;  /* for each thread, the action that created it, or RB_NO_ACTION */
    struct rb_full_plan *sorted;
};

static bool is_placed(const struct sorter *sorter, uint32_t action) {
    return action == RB_NO_ACTION || action < sorter->pending[rb_thread_at(sorter->log, action)];
}

/* An action that must come before the event that starts at `action`, or RB_NO_ACTION. */
static uint32_t unmet_need(struct sorter *sorter, uint32_t action) {
    uint32_t creation = sorter->creation[rb_thread_at(sorter->log, action)];
    if (!is_placed(sorter, creation))
        return creation;
    const struct rb_action_pair *conflicts = (const void *)sorter->conflicts->data;
    do {
        uint32_t *at = &sorter->unchecked[action];
        for (; *at < sorter->conflicts->len && conflicts[*at].then == action; ++*at)
            if (!is_placed(sorter, conflicts[*at].first))
                return conflicts[*at].first;
        action = sorter->next[action];
    } while (action != RB_NO_ACTION && rb_action_at(sorter->log, action)->continues);
    return RB_NO_ACTION;
}

/* Places the thread's actions up to `last`, or until one has an unmet need, which it returns. */
static uint32_t advance(struct sorter *sorter, uint32_t thread, uint32_t last) {
    for (uint32_t *action = &sorter->pending[thread]; *action != RB_NO_ACTION;
         *action = sorter->next[*action]) {
        const struct rb_action *next = rb_action_at(sorter->log, *action);
        if (*action > last && !next->continues)
            break;
        uint32_t need = unmet_need(sorter, *action);
        if (need != RB_NO_ACTION)
            return need;
        rb_plan_add_action(sorter->sorted, next);
    }
    return RB_NO_ACTION;
}

static void place_with_needs(struct sorter *sorter, uint32_t goal, bool eager) {
    g_autoptr(GArray) goals = g_array_new(false, false, sizeof goal);
    g_array_append_val(goals, goal);
    while (goals->len > 0) {
        uint32_t action = g_array_index(goals, uint32_t, goals->len - 1);
        if (is_placed(sorter, action)) {
            g_array_set_size(goals, goals->len - 1);
            continue;
        }
        uint32_t need =
            advance(sorter, rb_thread_at(sorter->log, action), eager ? RB_NO_ACTION : action);
        if (!is_placed(sorter, action))
            g_array_append_val(goals, need);
    }
}

static uint32_t *new_actions(size_t count) {
    uint32_t *actions = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        actions[i] = RB_NO_ACTION;
    return actions;
}

struct rb_full_plan *rb_regroup(const struct rb_action_log *log, uint32_t goal, bool eager) {
    uint32_t count = log->actions->len;
    g_autoptr(GArray) conflicts = rb_find_conflicts(log, 1, false);
    g_autofree uint32_t *next = new_actions(count);
    g_autofree uint32_t *unchecked = new_actions(count);
    g_autofree uint32_t *pending = new_actions(RB_MAX_THREADS + 1);
    g_autofree uint32_t *creation = new_actions(RB_MAX_THREADS + 1);

    for (uint32_t i = conflicts->len; i-- > 0;)
        unchecked[g_array_index(conflicts, struct rb_action_pair, i).then] = i;
    for (uint32_t i = count; i-- > 0;) {
        next[i] = pending[rb_thread_at(log, i)];
        pending[rb_thread_at(log, i)] = i;
    }
    for (uint32_t i = 0, thread = 1; i < count && thread <= RB_MAX_THREADS; i++)
        if (rb_action_at(log, i)->op == RB_OP_CREATE && i < pending[thread])
            creation[thread++] = i;

    struct sorter sorter = {
        log, conflicts, next, unchecked, pending, creation, rb_log_empty_plan(log)};
    place_with_needs(&sorter, goal, eager);
    for (uint32_t i = count; i-- > 0;)
        if (!is_placed(&sorter, i))
            place_with_needs(&sorter, i, true);
    return sorter.sorted;
}
