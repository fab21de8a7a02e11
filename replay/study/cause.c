#include "replay/study/cause.h"

#include "replay/study/consequence.h"
#include "replay/study/rank.h"
#include "replay/study/trial.h"

#include <string.h>

enum {
    INSTANCES = 4,          /* of one pair of sites that are tried */
    CANDIDATES = 8,         /* pairs of lines that are tested on other schedules, */
    WITNESS_INSTANCES = 12, /* where nothing tells which instance is the one */
    SHUFFLES = 60,          /* enough to tell a rare order from a common one */
    MOST_SHUFFLES = 1000,
    FEWEST_PASSING = 10, /* schedules, for the lack of an order in them to mean something */
    MAX_RUNS = 20000     /* in a shuffle */
};

struct search {
    struct rb_trials trials;
    const struct rb_action_log *log;
    const GPtrArray *findings; /* of the log */
    const GArray *witnesses;
    struct rb_cause *cause;
    uint32_t failing_thread;
    bool unpreempted; /* the log has no preemption */
};

/* ---- Suspects ---- */

static bool swap_averts(struct search *search, const struct rb_action_log *log,
                        struct rb_suspect *suspect) {
    RB_OWNED(rb_action_log) other = rb_try_swap(&search->trials, log, suspect);
    return other != NULL;
}

/* The suspects whose swap averts the finding. */
static GArray *try_suspects(struct search *search) {
    g_autoptr(GArray) suspects = rb_find_suspects(search->log);
    rb_sort_suspects(search->log, search->findings, suspects);
    bool settled = false; /* by a race, which no other suspect can outrank */
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    GArray *averting = g_array_new(false, false, sizeof(struct rb_suspect));
    for (size_t i = 0; i < suspects->len && rb_study_can_go_on(search->trials.study); i++) {
        struct rb_suspect *suspect = &g_array_index(suspects, struct rb_suspect, i);
        if (settled && !suspect->races)
            break;
        if (rb_count_up(tried, rb_order_of(search->log, &suspect->pair)) <= INSTANCES &&
            swap_averts(search, search->log, suspect)) {
            g_array_append_vals(averting, suspect, 1);
            settled |= suspect->races;
        }
    }
    return averting;
}

/* ---- Other failing schedules ---- */

static bool agrees(struct search *search, const struct rb_suspect *candidate,
                   const struct rb_witness *witness) {
    g_autoptr(GArray) suspects = rb_find_suspects(witness->log);
    rb_sort_suspects(witness->log, witness->findings, suspects);
    for (guint i = 0, tried = 0; i < suspects->len && tried < WITNESS_INSTANCES; i++) {
        struct rb_suspect *suspect = &g_array_index(suspects, struct rb_suspect, i);
        if (!rb_have_same_lines(search->log, candidate->pair, witness->log, suspect->pair))
            continue;
        tried++;
        if (swap_averts(search, witness->log, suspect))
            return true;
    }
    return false;
}

static void test_on_witnesses(struct search *search, GArray *averting, guint index) {
    struct rb_suspect *all = (void *)averting->data;
    uint32_t agreeing = 0;
    for (guint i = 0; i < search->witnesses->len; i++)
        agreeing +=
            agrees(search, &all[index], &g_array_index(search->witnesses, struct rb_witness, i));
    for (guint i = index; i < averting->len; i++) {
        if (rb_have_same_lines(search->log, all[index].pair, search->log, all[i].pair)) {
            all[i].agreeing = agreeing;
            all[i].is_tested = true;
        }
    }
}

/* Keeps the suspects that hold in most witnesses. One fault may show at several pairs of lines, so
 * where none holds in a majority, the witnesses do not decide. */
static void keep_shared(struct search *search, GArray *averting) {
    rb_sort_averting(search->log, averting);
    uint32_t most = 0, count = search->witnesses->len;
    for (guint i = 0, tested = 0; i < averting->len && tested < CANDIDATES; i++) {
        if (g_array_index(averting, struct rb_suspect, i).is_tested)
            continue;
        tested++;
        test_on_witnesses(search, averting, i);
        most = MAX(most, g_array_index(averting, struct rb_suspect, i).agreeing);
    }
    for (guint i = averting->len; i-- > 0 && 2 * most > count;)
        if (2 * g_array_index(averting, struct rb_suspect, i).agreeing < count &&
            !g_array_index(averting, struct rb_suspect, i).races)
            g_array_remove_index(averting, i);
}

static uint32_t support_of(const GArray *pairs, const GArray *averting) {
    uint32_t most = 0;
    for (guint i = 0; i < averting->len; i++) {
        const struct rb_suspect *suspect = &g_array_index(averting, struct rb_suspect, i);
        for (guint j = 0; j < pairs->len; j++)
            if (memcmp(&suspect->pair, &g_array_index(pairs, struct rb_action_pair, j),
                       sizeof suspect->pair) == 0)
                most = MAX(most, suspect->agreeing);
    }
    return most;
}

static uint32_t witnesses_with(const struct search *search, struct rb_action_pair pair) {
    uint32_t count = 0;
    for (guint i = 0; i < search->witnesses->len; i++) {
        const struct rb_action_log *log =
            g_array_index(search->witnesses, struct rb_witness, i).log;
        g_autoptr(GArray) conflicts = rb_find_conflicts(log, 1, true);
        guint at = 0;
        while (at < conflicts->len &&
               !rb_have_same_lines(search->log, pair, log,
                                   g_array_index(conflicts, struct rb_action_pair, at)))
            at++;
        count += at < conflicts->len;
    }
    return count;
}

/* `averting` is sorted. A deadlock has no data to blame: there the queue's order is the fault. */
static void look_past_queue(struct search *search, GArray *averting) {
    enum rb_kind kind = search->trials.study->finding->kind;
    struct rb_suspect *suspects = (void *)averting->data;
    if (kind == RB_DEADLOCK || kind == RB_LIVELOCK || !rb_is_synchronisation(search->log, suspects))
        return;
    for (guint i = 0; i < MIN(averting->len, CANDIDATES); i++) {
        RB_OWNED(rb_action_log) other = rb_try_swap(&search->trials, search->log, &suspects[i]);
        struct rb_action_pair pair;
        if (other == NULL || !suspects[i].clean ||
            !rb_find_consequence(search->log, other, suspects[i].pair.then, &pair) ||
            rb_pair_races(search->log, search->findings, pair))
            continue;
        uint32_t agreeing = witnesses_with(search, pair);
        if (2 * agreeing < search->witnesses->len)
            continue;
        g_array_append_val(g_array_set_size(search->cause->pairs, 0), pair);
        search->cause->ground = RB_GROUND_QUEUE;
        search->cause->agreeing = agreeing;
        return;
    }
}

/* ---- The other experiments ---- */

/* Where passing is rare, a failure with no preemption needs more shuffles to have anything to
 * compare with. */
static bool wants_shuffle(const struct search *search, uint32_t made) {
    bool lacks_evidence = search->unpreempted && search->trials.passing > 0 &&
                          search->trials.passing < 2 * FEWEST_PASSING;
    return made < SHUFFLES || (lacks_evidence && made < MOST_SHUFFLES);
}

static void shuffle(struct search *search) {
    const struct rb_action_log *log = search->log;
    uint32_t threads = rb_log_threads(log);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t n = 0; wants_shuffle(search, n) && rb_study_can_go_on(search->trials.study);
         n++) {
        int32_t longest = 2 << (n % 5 * 2);
        uint64_t runs = MIN(MAX_RUNS, 8 + 4ULL * threads * log->actions->len / longest);
        RB_OWNED(rb_full_plan) plan = rb_log_empty_plan(log);
        for (uint64_t i = 0; i < runs; i++) {
            uint32_t thread = g_rand_int_range(random, 0, (int32_t)threads);
            rb_plan_add_run(plan, thread, g_rand_int_range(random, 1, longest + 1), false);
        }
        bool clean = false;
        rb_log_free(rb_try_order(&search->trials, plan, &clean));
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

void rb_try_surprises(struct rb_study *study, const struct rb_action_log *log,
                      struct rb_cause *cause) {
    enum { MAX_STALLS = 16 };
    for (enum rb_choice_kind kind = 0; kind < RB_CHOICE_COUNT; kind++) {
        /* Without the one the schedule might never end, and the other is a cause of its own. */
        if (kind == RB_CHOICE_HASTE || kind == RB_CHOICE_STALE_LOAD)
            continue;
        RB_OWNED(rb_full_plan) plan = without(log, RB_NO_ACTION, kind);
        if (plan->choices->len < log->choices->len && rb_averts(study, plan))
            cause->choices |= 1U << kind;
    }
    for (uint32_t i = log->actions->len, tried = 0; i-- > 0 && tried < MAX_STALLS;) {
        if (!rb_action_at(log, i)->stalls)
            continue;
        tried++;
        RB_OWNED(rb_full_plan) plan = without(log, i, RB_CHOICE_COUNT);
        if (rb_averts(study, plan))
            g_array_prepend_val(cause->stalls, i);
    }
}

/* With no preemption, a failure may hang on which thread does which job, through what each keeps
 * for itself. This finds the first read of a thread's own write that no passing schedule has. */
static void find_own_write(struct search *search) {
    const struct rb_action_log *log = search->log;
    g_autoptr(GArray) conflicts = rb_find_conflicts(log, 1, true);
    for (size_t i = 0; i < conflicts->len && search->trials.passing >= FEWEST_PASSING; i++) {
        const struct rb_action_pair *pair = &g_array_index(conflicts, struct rb_action_pair, i);
        const struct rb_action *first = rb_action_at(log, pair->first);
        const struct rb_action *then = rb_action_at(log, pair->then);
        if (first->thread == then->thread && first->thread != search->failing_thread &&
            then->event != 0 && !then->writes &&
            !g_hash_table_contains(search->trials.passing_orders, rb_order_of(log, pair))) {
            g_array_append_val(search->cause->pairs, *pair);
            search->cause->ground = RB_GROUND_OWN_WRITE;
            search->cause->agreeing = witnesses_with(search, *pair);
            return;
        }
    }
}

void rb_find_cause(struct rb_study *study, const struct rb_action_log *log,
                   const struct rb_execution *failure, uint32_t failing_thread,
                   const GArray *witnesses, struct rb_cause *cause) {
    g_autoptr(GHashTable) passing_orders = g_hash_table_new(NULL, NULL);
    struct search search = {.trials = {study, .passing_orders = passing_orders},
                            .log = log,
                            .findings = failure->findings,
                            .witnesses = witnesses,
                            .cause = cause,
                            .unpreempted = rb_plan_preemptions(failure->plan) == 0,
                            .failing_thread = failing_thread};
    search.trials.counts_own_pairs = search.unpreempted;
    struct rb_budget for_witnesses = study->budget;
    cause->ground = RB_GROUND_SWAP;
    cause->witnesses = witnesses != NULL ? witnesses->len : 0;
    if (witnesses != NULL)
        shuffle(&search);
    cause->thorough = witnesses != NULL && rb_study_can_go_on(study);
    g_autoptr(GArray) averting = try_suspects(&search);

    cause->orders = search.trials.orders;
    cause->averted = search.trials.averted;
    bool telling = false;
    for (size_t i = 0; i < averting->len; i++) {
        struct rb_suspect *suspect = &g_array_index(averting, struct rb_suspect, i);
        void *count = g_hash_table_lookup(passing_orders, rb_order_of(log, &suspect->pair));
        suspect->rarity = search.trials.passing - GPOINTER_TO_UINT(count);
        telling |= count == NULL;
    }
    if (search.unpreempted && !telling)
        find_own_write(&search);
    if (cause->pairs->len > 0)
        return;
    study->budget = for_witnesses;
    if (witnesses != NULL)
        keep_shared(&search, averting);
    rb_choose_pairs(log, averting, cause->pairs);
    cause->agreeing = support_of(cause->pairs, averting);
    if (witnesses != NULL && averting->len > 0)
        look_past_queue(&search, averting);
    rb_prefer_interrupted_wait(log, cause->pairs);
}

bool rb_cause_is_sure(const struct rb_cause *cause) {
    if (cause->pairs->len == 0)
        return cause->thorough && cause->averted == 0;
    if (cause->ground == RB_GROUND_STALE)
        return cause->strengthening.mending != RB_NO_ORDER_MENDS;
    return cause->ground < RB_GROUND_SWAP || 2 * cause->agreeing >= MAX(cause->witnesses, 1);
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
    g_clear_pointer(&cause->strengthening.lines, g_array_unref);
    g_free(cause);
}
