#include "replay/study/suspects.h"

GArray *rb_orders_between_threads(const struct rb_action_log *log) {
    GArray *conflicts = rb_find_conflicts(log, RB_CONFLICT_DEPTH, false);
    rb_add_interruptions(log, conflicts);
    return conflicts;
}

/* For each action, how far it is from either end of a preemption, or from the failure. */
static uint32_t *distances(const struct rb_action_log *log) {
    uint32_t count = log->actions->len;
    uint32_t *distance = g_new0(uint32_t, count + 1);
    g_autoptr(GHashTable) preempted = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < count; i++) {
        const struct rb_action *action = rb_action_at(log, i);
        bool last = action->event != 0 && (i + 1 == count || action[1].event == 0);
        bool resumes = g_hash_table_remove(preempted, GUINT_TO_POINTER(action->thread));
        if (action->preempted)
            g_hash_table_add(preempted, GUINT_TO_POINTER(action->thread));
        distance[i] = action->preempted || resumes || last ? 0
                      : i == 0                             ? count
                                                           : distance[i - 1] + 1;
    }
    for (uint32_t i = count; i-- > 1;)
        distance[i - 1] = MIN(distance[i - 1], distance[i] + 1);
    return distance;
}

static bool can_be_swapped(const struct rb_action *first, const struct rb_action *then) {
    return first->event != 0 && first->op != RB_OP_UNLOCK && then->op != RB_OP_UNLOCK &&
           first->op != RB_OP_END && first->op != RB_OP_CREATE && first->op != RB_OP_START &&
           !(rb_action_interrupts(first) && rb_action_begins_handler(then));
}

GArray *rb_find_suspects(const struct rb_action_log *log) {
    g_autoptr(GArray) conflicts = rb_orders_between_threads(log);
    uint32_t *distance = distances(log);
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    GArray *suspects = g_array_new(false, false, sizeof(struct rb_suspect));
    for (size_t i = 0; i < conflicts->len; i++) {
        struct rb_action_pair pair = g_array_index(conflicts, struct rb_action_pair, i);
        struct rb_suspect suspect = {.pair = pair,
                                     .distance = distance[pair.first] + distance[pair.then]};
        /* Of a loop's rounds, only the first can be moved before another action by itself. */
        const struct rb_action *then = rb_action_at(log, pair.then);
        uint64_t meeting = (uint64_t)pair.first << 32 | (then->site * 31 + then->thread);
        if (can_be_swapped(rb_action_at(log, pair.first), then) &&
            g_hash_table_add(met, GSIZE_TO_POINTER(meeting)))
            g_array_append_val(suspects, suspect);
    }
    g_free(distance);
    return suspects;
}

static bool are_on_one_line(const struct rb_action *a, const struct rb_action *b) {
    const struct rb_frame *x = rb_stack_location(a->stack), *y = rb_stack_location(b->stack);
    return x != NULL && y != NULL && x->path != NULL ? x->path == y->path && x->line == y->line
                                                     : a->site == b->site;
}

bool rb_have_same_lines(const struct rb_action_log *log, struct rb_action_pair pair,
                        const struct rb_action_log *other_log, struct rb_action_pair other) {
    return are_on_one_line(rb_action_at(log, pair.first), rb_action_at(other_log, other.first)) &&
           are_on_one_line(rb_action_at(log, pair.then), rb_action_at(other_log, other.then));
}
