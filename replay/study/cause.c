/* Swaps each suspect pair of steps and sees whether the failure goes away. Every schedule that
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

struct inquiry {
    struct rb_lab *lab;
    const struct rb_history *history;
    struct rb_cause *cause;
    GHashTable *passing_orders; /* order_of -> in how many passing schedules */
    uint32_t passing;
    uint32_t failing_thread;
    bool calm; /* the history has no preemption */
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

/* Frees `conflicts`. */
static void count_orders(struct inquiry *inquiry, const struct rb_history *passing,
                         GArray *conflicts, GHashTable *seen) {
    for (size_t i = 0; i < conflicts->len; i++) {
        void *order = order_of(passing, &g_array_index(conflicts, struct rb_conflict, i));
        if (g_hash_table_add(seen, order))
            count_up(inquiry->passing_orders, order);
    }
    g_array_unref(conflicts);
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
        g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
        count_orders(inquiry, other, rb_find_conflicts(other, DEPTH, false), seen);
        if (inquiry->calm)
            count_orders(inquiry, other, rb_find_conflicts(other, 1, true), seen);
        inquiry->passing++;
    }
    return other;
}

/* ---- Suspects ---- */

/* For each step, how far it is from either end of a preemption, or from the failure. */
static uint32_t *distances(const struct rb_history *history) {
    uint32_t count = history->steps->len;
    uint32_t *distance = g_new0(uint32_t, count + 1);
    g_autoptr(GHashTable) preempted = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < count; i++) {
        const struct rb_step *step = rb_step_at(history, i);
        bool last = step->event != 0 && (i + 1 == count || step[1].event == 0);
        bool resumes = g_hash_table_remove(preempted, GUINT_TO_POINTER(step->thread));
        if (step->preempted)
            g_hash_table_add(preempted, GUINT_TO_POINTER(step->thread));
        distance[i] = step->preempted || resumes || last ? 0 : i == 0 ? count : distance[i - 1] + 1;
    }
    for (uint32_t i = count; i-- > 1;)
        distance[i - 1] = MIN(distance[i - 1], distance[i] + 1);
    return distance;
}

static bool can_be_swapped(const struct rb_step *first, const struct rb_step *then) {
    return first->event != 0 && first->op != RB_OP_UNLOCK && then->op != RB_OP_UNLOCK &&
           first->op != RB_OP_END && first->op != RB_OP_CREATE && first->op != RB_OP_START;
}

static GArray *find_suspects(const struct rb_history *history) {
    g_autoptr(GArray) conflicts = rb_find_conflicts(history, DEPTH, false);
    uint32_t *distance = distances(history);
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    GArray *suspects = g_array_new(false, false, sizeof(struct rb_suspect));
    for (size_t i = 0; i < conflicts->len; i++) {
        struct rb_conflict pair = g_array_index(conflicts, struct rb_conflict, i);
        struct rb_suspect suspect = {.pair = pair,
                                     .distance = distance[pair.first] + distance[pair.then]};
        /* Of a loop's rounds, only the first can be moved before another step by itself. */
        const struct rb_step *then = rb_step_at(history, pair.then);
        uint64_t meeting = (uint64_t)pair.first << 32 | (then->site * 31 + then->thread);
        if (can_be_swapped(rb_step_at(history, pair.first), then) &&
            g_hash_table_add(met, GSIZE_TO_POINTER(meeting)))
            g_array_append_val(suspects, suspect);
    }
    g_free(distance);
    return suspects;
}

static bool swap_averts(struct inquiry *inquiry, struct rb_suspect *suspect) {
    const struct rb_history *history = inquiry->history;
    enum rb_swap_way last = suspect->races ? RB_SWAP_EARLY : RB_SWAP_EVERYONE;
    uint64_t tried = 0;
    for (enum rb_swap_way way = RB_SWAP_ALONE; way <= last; way++) {
        RB_OWNED(rb_decisions) decisions = rb_swap(history, suspect->pair, way);
        if (rb_decisions_hash(decisions) == tried)
            continue;
        tried = rb_decisions_hash(decisions);
        RB_OWNED(rb_history) other = try_order(inquiry, decisions, &suspect->clean);
        if (other != NULL && rb_is_swapped(history, suspect->pair, other))
            return true;
    }
    return false;
}

/* The suspects whose swap averts the finding. */
static GArray *try_suspects(struct inquiry *inquiry, const GPtrArray *findings) {
    g_autoptr(GArray) suspects = find_suspects(inquiry->history);
    rb_sort_suspects(inquiry->history, findings, suspects);
    bool settled = false; /* by a race, which no other suspect can outrank */
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    GArray *averting = g_array_new(false, false, sizeof(struct rb_suspect));
    for (size_t i = 0; i < suspects->len && rb_lab_is_open(inquiry->lab); i++) {
        struct rb_suspect *suspect = &g_array_index(suspects, struct rb_suspect, i);
        if (settled && !suspect->races)
            break;
        if (count_up(tried, order_of(inquiry->history, &suspect->pair)) <= INSTANCES &&
            swap_averts(inquiry, suspect)) {
            g_array_append_vals(averting, suspect, 1);
            settled |= suspect->races;
        }
    }
    return averting;
}

/* ---- The other experiments ---- */

/* Where passing is rare, a calm failure needs more shuffles to have anything to compare with. */
static bool wants_shuffle(const struct inquiry *inquiry, uint32_t made) {
    bool lacks_evidence =
        inquiry->calm && inquiry->passing > 0 && inquiry->passing < 2 * FEWEST_PASSING;
    return made < SHUFFLES || (lacks_evidence && made < MOST_SHUFFLES);
}

static void shuffle(struct inquiry *inquiry) {
    const struct rb_history *history = inquiry->history;
    uint32_t threads = 1;
    for (size_t i = 0; i < history->steps->len; i++)
        threads += rb_step_at(history, i)->op == RB_OP_CREATE;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t n = 0; wants_shuffle(inquiry, n) && rb_lab_is_open(inquiry->lab); n++) {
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

/* With no preemption, a failure may hang on which thread does which job, through what each keeps
 * for itself. This finds the first read of a thread's own write that no passing schedule has. */
static void find_own_write(struct inquiry *inquiry) {
    const struct rb_history *history = inquiry->history;
    g_autoptr(GArray) conflicts = rb_find_conflicts(history, 1, true);
    for (size_t i = 0; i < conflicts->len && inquiry->passing >= FEWEST_PASSING; i++) {
        const struct rb_conflict *pair = &g_array_index(conflicts, struct rb_conflict, i);
        const struct rb_step *first = rb_step_at(history, pair->first);
        const struct rb_step *then = rb_step_at(history, pair->then);
        if (first->thread == then->thread && first->thread != inquiry->failing_thread &&
            then->event != 0 && !then->writes &&
            !g_hash_table_contains(inquiry->passing_orders, order_of(history, pair))) {
            g_array_append_val(inquiry->cause->pairs, *pair);
            return;
        }
    }
}

struct rb_cause *rb_find_cause(struct rb_lab *lab, const struct rb_history *history,
                               const struct rb_execution *failure) {
    g_autoptr(GHashTable) passing_orders = g_hash_table_new(NULL, NULL);
    const GArray *runs = failure->decisions->runs;
    struct inquiry inquiry = {
        .lab = lab,
        .history = history,
        .cause = rb_cause_new(),
        .passing_orders = passing_orders,
        .calm = rb_decisions_preemptions(failure->decisions) == 0,
        .failing_thread = runs->len > 0 ? rb_run_at(failure->decisions, runs->len - 1)->thread : 0};
    try_surprises(&inquiry);
    shuffle(&inquiry);
    inquiry.cause->thorough = rb_lab_is_open(lab);
    g_autoptr(GArray) averting = try_suspects(&inquiry, failure->findings);

    bool telling = false;
    for (size_t i = 0; i < averting->len; i++) {
        struct rb_suspect *suspect = &g_array_index(averting, struct rb_suspect, i);
        void *count = g_hash_table_lookup(passing_orders, order_of(history, &suspect->pair));
        suspect->rarity = inquiry.passing - GPOINTER_TO_UINT(count);
        telling |= count == NULL;
    }
    if (inquiry.calm && !telling)
        find_own_write(&inquiry);
    if (inquiry.cause->pairs->len == 0)
        rb_choose_pairs(history, averting, inquiry.cause->pairs);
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
