/* Swaps each suspect pair of steps and sees whether the failure goes away. Many swaps do that by
 * accident, as when they hand a job to another worker. What tells the real ones apart is that
 * passing schedules rarely run their two sites in that order. */
#include "replay/cause.h"

#include "replay/swap.h"

enum {
    DEPTH = 3,       /* a stale read is one or two writes away from the write that it missed */
    INSTANCES = 4,   /* of one pair of sites that are tried */
    SHUFFLES = 60,   /* enough to tell a rare order from a common one */
    MAX_RUNS = 20000 /* in a shuffle */
};

struct suspect {
    struct rb_conflict pair;
    uint32_t distance; /* in steps, from a preemption or the failure */
    bool clean;        /* the swap led to no other failure */
    uint32_t rarity;   /* how many passing schedules lack this order */
};

struct inquiry {
    struct rb_lab *lab;
    const struct rb_history *history;
    struct rb_cause *cause;
    GHashTable *passing_orders; /* order_of -> in how many passing schedules */
    uint32_t passing;
};

static void *order_of(const struct rb_history *history, const struct rb_conflict *pair) {
    uint64_t first = rb_step_at(history, pair->first)->site;
    return GSIZE_TO_POINTER((first << 32 | rb_step_at(history, pair->then)->site) * DEPTH +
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

static bool averts(struct inquiry *inquiry, const struct rb_decisions *decisions) {
    RB_OWNED(rb_execution) execution = rb_experiment(inquiry->lab, decisions, 0);
    return execution != NULL && execution->schedule.events <= RB_MAX_LOGGED_EVENTS &&
           rb_execution_find(execution, inquiry->lab->finding) == NULL;
}

/* The history of another order, if that averts the finding; otherwise NULL. */
static struct rb_history *try_order(struct inquiry *inquiry, const struct rb_decisions *decisions,
                                    bool *clean) {
    inquiry->cause->orders += rb_lab_is_open(inquiry->lab);
    if (!averts(inquiry, decisions))
        return NULL;
    inquiry->cause->averted++;
    RB_OWNED(rb_execution) execution = rb_experiment(inquiry->lab, decisions, RB_LOG_EVENTS);
    if (execution == NULL)
        return NULL;
    struct rb_history *other = rb_history_new(execution);
    *clean = ends_well(execution);
    if (*clean) {
        g_autoptr(GArray) conflicts = rb_find_conflicts(other, DEPTH);
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        for (size_t i = 0; i < conflicts->len; i++) {
            void *order = order_of(other, &g_array_index(conflicts, struct rb_conflict, i));
            if (g_hash_table_add(seen, order))
                count_up(inquiry->passing_orders, order);
        }
        inquiry->passing++;
    }
    return other;
}

/* ---- Suspects ---- */

/* For each step, how far it is from the nearest preemption or the end of what happened. */
static uint32_t *distances(const struct rb_history *history) {
    uint32_t count = history->steps->len;
    uint32_t *distance = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct rb_step *step = rb_step_at(history, i);
        bool last = step->event != 0 && (i + 1 == count || step[1].event == 0);
        distance[i] = step->preempted || last ? 0 : i == 0 ? count : distance[i - 1] + 1;
    }
    for (uint32_t i = count; i-- > 1;)
        distance[i - 1] = MIN(distance[i - 1], distance[i] + 1);
    return distance;
}

static int nearest_first(const void *left, const void *right) {
    const struct suspect *a = left, *b = right;
    return (a->distance > b->distance) - (a->distance < b->distance);
}

static bool can_be_swapped(const struct rb_step *first, const struct rb_step *then) {
    return first->event != 0 && first->op != RB_OP_UNLOCK && then->op != RB_OP_UNLOCK &&
           first->op != RB_OP_END && first->op != RB_OP_CREATE && first->op != RB_OP_START;
}

static GArray *find_suspects(const struct rb_history *history) {
    g_autoptr(GArray) conflicts = rb_find_conflicts(history, DEPTH);
    g_autofree uint32_t *distance = distances(history);
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    GArray *suspects = g_array_new(false, false, sizeof(struct suspect));
    for (size_t i = 0; i < conflicts->len; i++) {
        struct rb_conflict pair = g_array_index(conflicts, struct rb_conflict, i);
        struct suspect suspect = {.pair = pair,
                                  .distance = distance[pair.first] + distance[pair.then]};
        /* Of a loop's rounds, only the first can be moved before another step by itself. */
        const struct rb_step *then = rb_step_at(history, pair.then);
        uint64_t meeting = (uint64_t)pair.first << 32 | (then->site * 31 + then->thread);
        if (can_be_swapped(rb_step_at(history, pair.first), then) &&
            g_hash_table_add(met, GSIZE_TO_POINTER(meeting)))
            g_array_append_val(suspects, suspect);
    }
    g_array_sort(suspects, nearest_first);
    return suspects;
}

static bool swap_averts(struct inquiry *inquiry, struct suspect *suspect) {
    const struct rb_history *history = inquiry->history;
    RB_OWNED(rb_decisions) alone = rb_swap(history, suspect->pair, false);
    RB_OWNED(rb_decisions) everyone = rb_swap(history, suspect->pair, true);
    const struct rb_decisions *ways[] = {alone, everyone};
    size_t count = rb_decisions_hash(alone) == rb_decisions_hash(everyone) ? 1 : 2;
    for (size_t i = 0; i < count; i++) {
        RB_OWNED(rb_history) other = try_order(inquiry, ways[i], &suspect->clean);
        if (other != NULL && rb_is_swapped(history, suspect->pair, other))
            return true;
    }
    return false;
}

/* The suspects whose swap averts the finding. */
static GArray *try_suspects(struct inquiry *inquiry) {
    g_autoptr(GArray) suspects = find_suspects(inquiry->history);
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    GArray *averting = g_array_new(false, false, sizeof(struct suspect));
    for (size_t i = 0; i < suspects->len && rb_lab_is_open(inquiry->lab); i++) {
        struct suspect *suspect = &g_array_index(suspects, struct suspect, i);
        if (count_up(tried, order_of(inquiry->history, &suspect->pair)) <= INSTANCES &&
            swap_averts(inquiry, suspect))
            g_array_append_vals(averting, suspect, 1);
    }
    return averting;
}

/* ---- The other experiments ---- */

static void shuffle(struct inquiry *inquiry, uint32_t count) {
    const struct rb_history *history = inquiry->history;
    uint32_t threads = 1;
    for (size_t i = 0; i < history->steps->len; i++)
        threads += rb_step_at(history, i)->op == RB_OP_CREATE;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t n = 0; n < count && rb_lab_is_open(inquiry->lab); n++) {
        int32_t longest = 2 << (n % 5 * 2);
        uint64_t runs = MIN(MAX_RUNS, 8 + 4ULL * threads * history->steps->len / longest);
        RB_OWNED(rb_decisions) decisions = rb_history_decisions(history);
        for (uint64_t i = 0; i < runs; i++) {
            uint32_t thread = g_rand_int_range(random, 0, (int32_t)threads);
            rb_decisions_add_run(decisions, thread, g_rand_int_range(random, 1, longest + 1),
                                 false);
        }
        bool clean = false;
        rb_history_free(try_order(inquiry, decisions, &clean));
    }
}

static struct rb_decisions *without(const struct rb_history *history, uint32_t stall,
                                    enum rb_choice_kind kind) {
    struct rb_decisions *decisions = rb_history_decisions(history);
    g_array_set_size(decisions->choices, 0);
    for (size_t i = 0; i < history->choices->len; i++)
        if (g_array_index(history->choices, struct rb_choice, i).kind != kind)
            g_array_append_val(decisions->choices,
                               g_array_index(history->choices, struct rb_choice, i));
    for (size_t i = 0; i < history->steps->len && rb_step_at(history, i)->event != 0; i++) {
        struct rb_step step = *rb_step_at(history, i);
        step.stalls &= i != stall;
        rb_decisions_add_step(decisions, &step);
    }
    return decisions;
}

static void try_surprises(struct inquiry *inquiry) {
    enum { MAX_STALLS = 16 };
    const struct rb_history *history = inquiry->history;
    for (enum rb_choice_kind kind = 0; kind < RB_CHOICE_COUNT; kind++) {
        RB_OWNED(rb_decisions) decisions = without(history, RB_NO_STEP, kind);
        if (decisions->choices->len < history->choices->len && averts(inquiry, decisions))
            inquiry->cause->choices |= 1U << kind;
    }
    for (uint32_t i = history->steps->len, tried = 0; i-- > 0 && tried < MAX_STALLS;) {
        if (!rb_step_at(history, i)->stalls)
            continue;
        tried++;
        RB_OWNED(rb_decisions) decisions = without(history, i, RB_CHOICE_COUNT);
        if (averts(inquiry, decisions))
            g_array_prepend_val(inquiry->cause->stalls, i);
    }
}

/* ---- Choosing ---- */

static bool is_locking(const struct rb_history *history, const struct suspect *suspect) {
    return rb_step_takes_lock(rb_step_at(history, suspect->pair.first)) &&
           rb_step_takes_lock(rb_step_at(history, suspect->pair.then));
}

static bool same_threads(const struct rb_history *history, uint32_t a, uint32_t b) {
    return rb_step_at(history, a)->thread == rb_step_at(history, b)->thread;
}

static int best_first(const void *left, const void *right, void *history) {
    const struct suspect *a = left, *b = right;
    if (a->clean != b->clean)
        return b->clean - a->clean;
    if (a->rarity != b->rarity)
        return a->rarity > b->rarity ? -1 : 1;
    return is_locking(history, a) - is_locking(history, b);
}

static void choose_pairs(struct inquiry *inquiry, GArray *averting) {
    const struct rb_history *history = inquiry->history;
    g_array_sort_with_data(averting, best_first, (void *)history);
    const struct suspect *suspects = (const void *)averting->data;
    if (averting->len == 0)
        return;
    g_array_append_val(inquiry->cause->pairs, suspects[0].pair);
    for (size_t i = 1; i < averting->len; i++)
        if (same_threads(history, suspects[i].pair.first, suspects[0].pair.then) &&
            same_threads(history, suspects[i].pair.then, suspects[0].pair.first)) {
            g_array_append_val(inquiry->cause->pairs, suspects[i].pair);
            break;
        }
}

struct rb_cause *rb_find_cause(struct rb_lab *lab, const struct rb_history *history) {
    g_autoptr(GHashTable) passing_orders = g_hash_table_new(NULL, NULL);
    struct inquiry inquiry = {lab, history, rb_cause_new(), passing_orders, 0};
    try_surprises(&inquiry);
    shuffle(&inquiry, SHUFFLES);
    inquiry.cause->thorough = rb_lab_is_open(lab);
    g_autoptr(GArray) averting = try_suspects(&inquiry);
    for (size_t i = 0; i < averting->len; i++) {
        struct suspect *suspect = &g_array_index(averting, struct suspect, i);
        void *count = g_hash_table_lookup(passing_orders, order_of(history, &suspect->pair));
        suspect->rarity = inquiry.passing - GPOINTER_TO_UINT(count);
    }
    choose_pairs(&inquiry, averting);
    return inquiry.cause;
}

struct rb_cause *rb_cause_new(void) {
    struct rb_cause *cause = g_new0(struct rb_cause, 1);
    cause->pairs = g_array_new(false, false, sizeof(struct rb_conflict));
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
