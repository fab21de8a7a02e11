#include "replay/study/trial.h"

#include "replay/study/steer.h"
#include "replay/study/swap.h"

/* Of one swap. Each mends at least the first slip. */
enum { STEERINGS = 3 };

void *rb_order_of(const struct rb_action_log *log, const struct rb_action_pair *pair) {
    uint64_t first = rb_action_at(log, pair->first)->site;
    return GSIZE_TO_POINTER(
        (first << 32 | rb_action_at(log, pair->then)->site) * RB_CONFLICT_DEPTH + pair->between);
}

uint32_t rb_count_up(GHashTable *counts, void *key) {
    uint32_t count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1;
    g_hash_table_insert(counts, key, GUINT_TO_POINTER(count));
    return count;
}

static bool ends_well(const struct rb_execution *execution) {
    for (size_t i = 0; i < execution->findings->len; i++)
        if (((const struct rb_finding *)execution->findings->pdata[i])->kind != RB_DATA_RACE)
            return false;
    return true;
}

bool rb_averts(struct rb_study *study, const struct rb_full_plan *plan) {
    RB_OWNED(rb_execution) execution = rb_experiment(study, plan, 0);
    return execution != NULL && execution->schedule.events <= RB_MAX_LOGGED_EVENTS &&
           rb_execution_find(execution, study->finding) == NULL;
}

/* Frees `conflicts`. */
static void count_orders(struct rb_trials *trials, const struct rb_action_log *passing,
                         GArray *conflicts, GHashTable *seen) {
    for (size_t i = 0; i < conflicts->len; i++) {
        void *order = rb_order_of(passing, &g_array_index(conflicts, struct rb_action_pair, i));
        if (g_hash_table_add(seen, order))
            rb_count_up(trials->passing_orders, order);
    }
    g_array_unref(conflicts);
}

struct rb_action_log *rb_try_order(struct rb_trials *trials, const struct rb_full_plan *plan,
                                   bool *clean) {
    trials->orders += rb_study_can_go_on(trials->study);
    if (!rb_averts(trials->study, plan))
        return NULL;
    trials->averted++;
    RB_OWNED(rb_execution) execution = rb_experiment(trials->study, plan, RB_LOG_EVENTS);
    if (execution == NULL)
        return NULL;
    struct rb_action_log *other = rb_log_new(execution);
    *clean = ends_well(execution);
    if (*clean) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        count_orders(trials, other, rb_orders_between_threads(other), seen);
        if (trials->counts_own_pairs)
            count_orders(trials, other, rb_find_conflicts(other, 1, true), seen);
        trials->passing++;
    }
    return other;
}

/* Whether the finding stays away once all else is back in the order that the swap was to keep. */
static bool holds_when_steered(struct rb_trials *trials, const struct rb_action_log *log,
                               struct rb_action_pair pair, const GArray *order,
                               const struct rb_action_log *attempt, uint64_t tried) {
    RB_OWNED(rb_action_log) latest = NULL;
    for (unsigned round = 0; round < STEERINGS; round++) {
        RB_OWNED(rb_full_plan) plan = rb_steer(log, order, latest != NULL ? latest : attempt);
        if (rb_plan_hash(plan) == tried)
            return true;
        tried = rb_plan_hash(plan);
        RB_OWNED(rb_execution) execution = rb_logged_experiment(trials->study, plan);
        if (execution == NULL)
            return true;
        rb_log_free(latest);
        latest = rb_log_new(execution);
        if (rb_execution_find(execution, trials->study->finding) != NULL &&
            rb_is_swapped(log, pair, latest))
            return false;
    }
    return true;
}

struct rb_action_log *rb_try_swap(struct rb_trials *trials, const struct rb_action_log *log,
                                  struct rb_suspect *suspect) {
    bool is_opaque = rb_action_at(log, suspect->pair.first)->op == RB_OP_OPAQUE;
    enum rb_swap_way last = suspect->races && is_opaque ? RB_SWAP_EARLY : RB_SWAP_LATE;
    uint64_t tried = 0;
    for (enum rb_swap_way way = RB_SWAP_ALONE; way <= last; way++) {
        g_autoptr(GArray) order = rb_swap(log, suspect->pair, way);
        if (order == NULL)
            continue;
        RB_OWNED(rb_full_plan) plan = rb_steer(log, order, NULL);
        if (rb_plan_hash(plan) == tried)
            continue;
        tried = rb_plan_hash(plan);
        RB_OWNED(rb_action_log) other = rb_try_order(trials, plan, &suspect->clean);
        if (other != NULL && rb_is_swapped(log, suspect->pair, other) &&
            holds_when_steered(trials, log, suspect->pair, order, other, tried))
            return g_steal_pointer(&other);
    }
    return NULL;
}
