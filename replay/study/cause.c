/* Swaps each suspect pair of actions and sees whether the failure goes away. Every schedule that
 * passes on the way is kept as evidence of which orders are harmless. */
#include "replay/study/cause.h"

#include "replay/study/rank.h"
#include "replay/study/swap.h"

enum {
    DEPTH = 3,     /* a stale read is one or two writes away from the write that it missed */
    INSTANCES = 4, /* of one pair of sites that are tried */
    SHUFFLES = 60, /* enough to tell a rare order from a common one */
    MOST_SHUFFLES = 1000,
    FEWEST_PASSING = 10, /* schedules, for the lack of an order in them to mean something */
    MAX_RUNS = 20000     /* in a shuffle */
};

struct search {
    struct rb_study *study;
    const struct rb_action_log *log;
    struct rb_cause *cause;
    GHashTable *passing_orders; /* order_of -> in how many passing schedules */
    uint32_t passing;
    uint32_t failing_thread;
    bool unpreempted; /* the log has no preemption */
};

static void *order_of(const struct rb_action_log *log, const struct rb_action_pair *pair) {
    uint64_t first = rb_action_at(log, pair->first)->site;
    return GSIZE_TO_POINTER((first << 32 | rb_action_at(log, pair->then)->site) * DEPTH +
                            pair->between);
}

static uint32_t count_up(GHashTable *counts, void *key) {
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

static bool averts(struct search *search, const struct rb_full_plan *plan) {
    RB_OWNED(rb_execution) execution = rb_experiment(search->study, plan, 0);
    return execution != NULL && execution->schedule.events <= RB_MAX_LOGGED_EVENTS &&
           rb_execution_find(execution, search->study->finding) == NULL;
}

static GArray *orders_between_threads(const struct rb_action_log *log) {
    GArray *conflicts = rb_find_conflicts(log, DEPTH, false);
    rb_add_interruptions(log, conflicts);
    return conflicts;
}

/* Frees `conflicts`. */
static void count_orders(struct search *search, const struct rb_action_log *passing,
                         GArray *conflicts, GHashTable *seen) {
    for (size_t i = 0; i < conflicts->len; i++) {
        void *order = order_of(passing, &g_array_index(conflicts, struct rb_action_pair, i));
        if (g_hash_table_add(seen, order))
            count_up(search->passing_orders, order);
    }
    g_array_unref(conflicts);
}

/* The log of another order, if that averts the finding; otherwise NULL. */
static struct rb_action_log *try_order(struct search *search, const struct rb_full_plan *plan,
                                       bool *clean) {
    search->cause->orders += rb_study_can_go_on(search->study);
    if (!averts(search, plan))
        return NULL;
    search->cause->averted++;
    RB_OWNED(rb_execution) execution = rb_experiment(search->study, plan, RB_LOG_EVENTS);
    if (execution == NULL)
        return NULL;
    struct rb_action_log *other = rb_log_new(execution);
    *clean = ends_well(execution);
    if (*clean) {
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        count_orders(search, other, orders_between_threads(other), seen);
        if (search->unpreempted)
            count_orders(search, other, rb_find_conflicts(other, 1, true), seen);
        search->passing++;
    }
    return other;
}

/* ---- Suspects ---- */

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

static GArray *find_suspects(const struct rb_action_log *log) {
    g_autoptr(GArray) conflicts = orders_between_threads(log);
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

static bool swap_averts(struct search *search, struct rb_suspect *suspect) {
    const struct rb_action_log *log = search->log;
    enum rb_swap_way last = suspect->races ? RB_SWAP_EARLY : RB_SWAP_EVERYONE;
    uint64_t tried = 0;
    for (enum rb_swap_way way = RB_SWAP_ALONE; way <= last; way++) {
        RB_OWNED(rb_full_plan) plan = rb_swap(log, suspect->pair, way);
        if (rb_plan_hash(plan) == tried)
            continue;
        tried = rb_plan_hash(plan);
        RB_OWNED(rb_action_log) other = try_order(search, plan, &suspect->clean);
        if (other != NULL && rb_is_swapped(log, suspect->pair, other))
            return true;
    }
    return false;
}

/* The suspects whose swap averts the finding. */
static GArray *try_suspects(struct search *search, const GPtrArray *findings) {
    g_autoptr(GArray) suspects = find_suspects(search->log);
    rb_sort_suspects(search->log, findings, suspects);
    bool settled = false; /* by a race, which no other suspect can outrank */
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    GArray *averting = g_array_new(false, false, sizeof(struct rb_suspect));
    for (size_t i = 0; i < suspects->len && rb_study_can_go_on(search->study); i++) {
        struct rb_suspect *suspect = &g_array_index(suspects, struct rb_suspect, i);
        if (settled && !suspect->races)
            break;
        if (count_up(tried, order_of(search->log, &suspect->pair)) <= INSTANCES &&
            swap_averts(search, suspect)) {
            g_array_append_vals(averting, suspect, 1);
            settled |= suspect->races;
        }
    }
    return averting;
}

/* ---- The other experiments ---- */

/* Where passing is rare, a failure with no preemption needs more shuffles to have anything to
 * compare with. */
static bool wants_shuffle(const struct search *search, uint32_t made) {
    bool lacks_evidence =
        search->unpreempted && search->passing > 0 && search->passing < 2 * FEWEST_PASSING;
    return made < SHUFFLES || (lacks_evidence && made < MOST_SHUFFLES);
}

static void shuffle(struct search *search) {
    const struct rb_action_log *log = search->log;
    uint32_t threads = rb_log_threads(log);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t n = 0; wants_shuffle(search, n) && rb_study_can_go_on(search->study); n++) {
        int32_t longest = 2 << (n % 5 * 2);
        uint64_t runs = MIN(MAX_RUNS, 8 + 4ULL * threads * log->actions->len / longest);
        RB_OWNED(rb_full_plan) plan = rb_log_empty_plan(log);
        for (uint64_t i = 0; i < runs; i++) {
            uint32_t thread = g_rand_int_range(random, 0, (int32_t)threads);
            rb_plan_add_run(plan, thread, g_rand_int_range(random, 1, longest + 1), false);
        }
        bool clean = false;
        rb_log_free(try_order(search, plan, &clean));
    }
}

static struct rb_full_plan *without(const struct rb_action_log *log, uint32_t stall,
                                    enum rb_choice_kind kind) {
    struct rb_full_plan *plan = rb_plan_new();
    for (size_t i = 0; i < log->choices->len; i++)
        if (g_array_index(log->choices, struct rb_choice, i).kind != kind)
            g_array_append_val(plan->choices, g_array_index(log->choices, struct rb_choice, i));
    for (size_t i = 0; i < log->actions->len && rb_action_at(log, i)->event != 0; i++) {
        struct rb_action action = *rb_action_at(log, i);
        action.stalls &= i != stall;
        rb_plan_add_action(plan, &action);
    }
    return plan;
}

static void try_surprises(struct search *search) {
    enum { MAX_STALLS = 16 };
    const struct rb_action_log *log = search->log;
    for (enum rb_choice_kind kind = 0; kind < RB_CHOICE_COUNT; kind++) {
        if (kind == RB_CHOICE_HASTE) /* the schedule might never end */
            continue;
        RB_OWNED(rb_full_plan) plan = without(log, RB_NO_ACTION, kind);
        if (plan->choices->len < log->choices->len && averts(search, plan))
            search->cause->choices |= 1U << kind;
    }
    for (uint32_t i = log->actions->len, tried = 0; i-- > 0 && tried < MAX_STALLS;) {
        if (!rb_action_at(log, i)->stalls)
            continue;
        tried++;
        RB_OWNED(rb_full_plan) plan = without(log, i, RB_CHOICE_COUNT);
        if (averts(search, plan))
            g_array_prepend_val(search->cause->stalls, i);
    }
}

/* With no preemption, a failure may hang on which thread does which job, through what each keeps
 * for itself. This finds the first read of a thread's own write that no passing schedule has. */
static void find_own_write(struct search *search) {
    const struct rb_action_log *log = search->log;
    g_autoptr(GArray) conflicts = rb_find_conflicts(log, 1, true);
    for (size_t i = 0; i < conflicts->len && search->passing >= FEWEST_PASSING; i++) {
        const struct rb_action_pair *pair = &g_array_index(conflicts, struct rb_action_pair, i);
        const struct rb_action *first = rb_action_at(log, pair->first);
        const struct rb_action *then = rb_action_at(log, pair->then);
        if (first->thread == then->thread && first->thread != search->failing_thread &&
            then->event != 0 && !then->writes &&
            !g_hash_table_contains(search->passing_orders, order_of(log, pair))) {
            g_array_append_val(search->cause->pairs, *pair);
            return;
        }
    }
}

struct rb_cause *rb_find_cause(struct rb_study *study, const struct rb_action_log *log,
                               const struct rb_execution *failure, uint32_t failing_thread) {
    g_autoptr(GHashTable) passing_orders = g_hash_table_new(NULL, NULL);
    struct search search = {.study = study,
                            .log = log,
                            .cause = rb_cause_new(),
                            .passing_orders = passing_orders,
                            .unpreempted = rb_plan_preemptions(failure->plan) == 0,
                            .failing_thread = failing_thread};
    try_surprises(&search);
    shuffle(&search);
    search.cause->thorough = rb_study_can_go_on(study);
    g_autoptr(GArray) averting = try_suspects(&search, failure->findings);

    bool telling = false;
    for (size_t i = 0; i < averting->len; i++) {
        struct rb_suspect *suspect = &g_array_index(averting, struct rb_suspect, i);
        void *count = g_hash_table_lookup(passing_orders, order_of(log, &suspect->pair));
        suspect->rarity = search.passing - GPOINTER_TO_UINT(count);
        telling |= count == NULL;
    }
    if (search.unpreempted && !telling)
        find_own_write(&search);
    if (search.cause->pairs->len == 0)
        rb_choose_pairs(log, averting, search.cause->pairs);
    return search.cause;
}

struct rb_cause *rb_cause_new(void) {
    struct rb_cause *cause = g_new0(struct rb_cause, 1);
    cause->pairs = g_array_new(false, false, sizeof(struct rb_action_pair));
    cause->stalls = g_array_new(false, false, sizeof(uint32_t));
    return cause;
}

void rb_cause_free(struct rb_cause *cause) {
    if (cause == NULL)
        return;
    g_array_unref(cause->pairs);
    g_array_unref(cause->stalls);
    g_free(cause);
}
