/* A local search over plans, after Jalbert and Sen's Tinertia: edit the best schedule so far,
 * replay it leniently, and keep what really ran if it fails alike and is simpler. The passes go
 * from coarse to fine, so that a small budget does most of the work. Where they are stuck, a seeded
 * search tries to reach the failure afresh, preempting only where the best schedule does. */
#include "replay/study/shrink.h"

#include "replay/study/regroup.h"
#include "replay/study/stale.h"

enum {
    MAX_REGROUPED_EVENTS = 500000, /* beyond this, the log costs more than the other passes */
    FRESH_TRIES = 1500             /* in a row without gain, after which the search ends */
};

struct cost {
    uint64_t parts[5]; /* most important first */
};

struct shrinker {
    struct rb_study *study;
    struct rb_full_plan *best;
    uint32_t gains;
};

static struct cost cost_of(const struct rb_full_plan *plan) {
    uint64_t surprises = plan->choices->len;
    for (size_t i = 0; i < plan->runs->len; i++)
        surprises += (rb_run_at(plan, i)->flags & RB_RUN_STALLS) != 0;
    return (struct cost){{rb_plan_stale_loads(plan), rb_plan_preemptions(plan), surprises,
                          rb_plan_events(plan), plan->runs->len}};
}

static bool is_simpler(const struct rb_full_plan *plan, const struct rb_full_plan *than) {
    struct cost left = cost_of(plan), right = cost_of(than);
    for (size_t i = 0; i < G_N_ELEMENTS(left.parts); i++)
        if (left.parts[i] != right.parts[i])
            return left.parts[i] < right.parts[i];
    return false;
}

/* Frees `candidate`. Returns whether it led to a new best. */
static bool attempt(struct shrinker *shrinker, struct rb_full_plan *candidate) {
    RB_OWNED(rb_execution) execution = rb_experiment(shrinker->study, candidate, 0);
    rb_plan_free(candidate);
    if (execution == NULL || rb_execution_find(execution, shrinker->study->finding) == NULL ||
        execution->plan->runs->len == 0 || !is_simpler(execution->plan, shrinker->best))
        return false;
    rb_plan_free(shrinker->best);
    shrinker->best = rb_plan_copy(execution->plan);
    shrinker->gains++;
    return true;
}

static size_t run_count(const struct shrinker *shrinker) {
    return shrinker->best->runs->len;
}

static bool may_go_on(const struct shrinker *shrinker) {
    return rb_study_can_go_on(shrinker->study);
}

/* ---- Passes ---- */

/* The log of `plan`. *goal becomes the action at which the finding shows, or the last. */
static struct rb_action_log *observe(struct shrinker *shrinker, const struct rb_full_plan *plan,
                                     uint32_t *goal) {
    if (rb_plan_events(shrinker->best) > MAX_REGROUPED_EVENTS)
        return NULL;
    RB_OWNED(rb_execution) execution = rb_logged_experiment(shrinker->study, plan);
    if (execution == NULL || execution->events->len == 0)
        return NULL;
    struct rb_action_log *log = rb_log_new(execution);
    const struct rb_finding *finding = rb_execution_find(execution, shrinker->study->finding);
    uint32_t event = 0;
    for (size_t i = 0; finding && finding->kind == RB_DATA_RACE && i < finding->parties->len; i++)
        event = MAX(event, ((const struct rb_finding_party *)finding->parties->pdata[i])->event);
    *goal = MIN(rb_log_find(log, event), log->actions->len - 1);
    return log;
}

static void regroup(struct shrinker *shrinker) {
    uint32_t goal = 0;
    RB_OWNED(rb_action_log) log = observe(shrinker, shrinker->best, &goal);
    if (log == NULL)
        return;
    attempt(shrinker, rb_regroup(log, goal, true));
    attempt(shrinker, rb_regroup(log, goal, false));
}

/* Past the end of a plan nothing is preempted, so cut it as early as will do. */
static void cut_tail(struct shrinker *shrinker) {
    for (size_t low = 0, high = run_count(shrinker); low < high && may_go_on(shrinker);) {
        size_t kept = low == 0 ? 0 : (low + high) / 2;
        struct rb_full_plan *candidate = rb_plan_copy(shrinker->best);
        g_array_set_size(candidate->runs, kept);
        if (attempt(shrinker, candidate))
            high = MIN(kept, run_count(shrinker));
        else
            low = kept + 1;
    }
}

/* An edit of `count` items from `first` on. It returns NULL if it would change nothing. */
typedef struct rb_full_plan *edit(const struct rb_full_plan *best, size_t first, size_t count);

/* Tries `change` on each stretch of `width` items, from the last to the first. */
static void sweep(struct shrinker *shrinker, edit *change, size_t items, size_t width) {
    for (size_t end = items; end > 0 && may_go_on(shrinker); end -= MIN(end, width)) {
        struct rb_full_plan *candidate =
            change(shrinker->best, end - MIN(end, width), MIN(end, width));
        if (candidate != NULL)
            attempt(shrinker, candidate);
    }
}

static struct rb_full_plan *without_choices(const struct rb_full_plan *best, size_t first,
                                            size_t count) {
    if (first + count > best->choices->len)
        return NULL;
    struct rb_full_plan *candidate = rb_plan_copy(best);
    /* Without its faster clock, a schedule might never end. */
    for (size_t i = first + count; i-- > first;)
        if (g_array_index(best->choices, struct rb_choice, i).kind != RB_CHOICE_HASTE)
            g_array_remove_index(candidate->choices, i);
    if (candidate->choices->len == best->choices->len)
        g_clear_pointer(&candidate, rb_plan_free);
    return candidate;
}

static struct rb_full_plan *without_stalls(const struct rb_full_plan *best, size_t first,
                                           size_t count) {
    struct rb_full_plan *candidate = NULL;
    for (size_t i = first; i < MIN(first + count, best->runs->len); i++)
        if ((rb_run_at(best, i)->flags & RB_RUN_STALLS) != 0) {
            candidate = candidate != NULL ? candidate : rb_plan_copy(best);
            rb_run_at(candidate, i)->flags = 0;
        }
    return candidate;
}

static struct rb_full_plan *without_runs(const struct rb_full_plan *best, size_t first,
                                         size_t count) {
    if (first + count >= best->runs->len)
        return NULL;
    struct rb_full_plan *candidate = rb_plan_copy(best);
    g_array_remove_range(candidate->runs, first, count);
    return candidate;
}

static struct rb_full_plan *without_threads(const struct rb_full_plan *best, size_t first,
                                            size_t count) {
    struct rb_full_plan *candidate = rb_plan_prefix(best, 0);
    for (size_t i = 0; i < best->runs->len; i++) {
        const struct rb_run *run = rb_run_at(best, i);
        if (run->thread <= first || run->thread > first + count) /* main stays */
            g_array_append_vals(candidate->runs, run, 1);
    }
    if (candidate->runs->len == best->runs->len)
        g_clear_pointer(&candidate, rb_plan_free);
    return candidate;
}

static size_t next_of_thread(const struct rb_full_plan *plan, size_t run) {
    size_t next = run + 1;
    while (next < plan->runs->len && rb_run_at(plan, next)->thread != rb_run_at(plan, run)->thread)
        next++;
    return next;
}

/* Joins each preempted run of the stretch with its thread's next, at the earlier or later place. */
static struct rb_full_plan *joined(const struct rb_full_plan *best, size_t first, size_t count,
                                   bool earlier) {
    RB_OWNED(rb_full_plan) candidate = NULL;
    size_t end = MIN(first + count, best->runs->len);
    for (size_t n = first; n < end; n++) {
        size_t i = earlier ? first + end - 1 - n : n; /* so that a chain of runs becomes one */
        if ((rb_run_at(best, i)->flags & RB_RUN_PREEMPTED) == 0)
            continue;
        candidate = candidate != NULL ? candidate : rb_plan_copy(best);
        size_t next = next_of_thread(best, i);
        struct rb_run never = {.events = RB_UNTIL_BLOCKED};
        struct rb_run *to = rb_run_at(candidate, i);
        struct rb_run *from = next < best->runs->len ? rb_run_at(candidate, next) : &never;
        uint32_t events = MIN((uint64_t)to->events + from->events, RB_MAX_EVENTS);
        to->events = earlier ? events : 0;
        from->events = earlier ? 0 : events;
        from->flags |= to->flags & RB_RUN_STALLS;
    }
    return candidate != NULL ? rb_plan_compact(candidate) : NULL;
}

static struct rb_full_plan *resumed_early(const struct rb_full_plan *best, size_t first,
                                          size_t count) {
    return joined(best, first, count, true);
}

static struct rb_full_plan *started_late(const struct rb_full_plan *best, size_t first,
                                         size_t count) {
    return joined(best, first, count, false);
}

static size_t last_thread(const struct rb_full_plan *plan) {
    uint32_t last = 0;
    for (size_t i = 0; i < plan->runs->len; i++)
        last = MAX(last, rb_run_at(plan, i)->thread);
    return last;
}

static void descend(struct shrinker *shrinker) {
    static edit *const run_edits[] = {resumed_early, started_late, without_stalls, without_runs};
    for (uint32_t gains = UINT32_MAX; gains != shrinker->gains && may_go_on(shrinker);) {
        gains = shrinker->gains;
        cut_tail(shrinker);
        size_t choices = shrinker->best->choices->len;
        sweep(shrinker, without_choices, choices, choices);
        regroup(shrinker);
        for (size_t width = (last_thread(shrinker->best) + 1) / 2; width > 0; width /= 2)
            sweep(shrinker, without_threads, last_thread(shrinker->best), width);
        for (size_t width = (run_count(shrinker) + 1) / 2; width > 0; width /= 2)
            for (size_t i = 0; i < G_N_ELEMENTS(run_edits); i++)
                sweep(shrinker, run_edits[i], run_count(shrinker), width);
        for (size_t width = shrinker->best->choices->len / 2; width > 0; width /= 2)
            sweep(shrinker, without_choices, shrinker->best->choices->len, width);
    }
}

/* ---- Searching afresh ---- */

/* The sites just before which the best schedule preempts or stops a thread. */
static GHashTable *preempted_sites(const struct rb_action_log *log) {
    GHashTable *sites = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < log->actions->len; i++)
        if (rb_action_at(log, i)->preempted)
            g_hash_table_add(sites, GUINT_TO_POINTER(rb_action_at(log, i)->site));
    return sites;
}

/* Follows `log` up to an action at one of `sites`, then hands over to a random thread. */
static struct rb_full_plan *branch(const struct rb_action_log *log, GHashTable *sites,
                                   uint32_t threads, GRand *random) {
    uint32_t end = 0, seen = 0;
    for (uint32_t i = 0; i + 1 < log->actions->len; i++) {
        const struct rb_action *action = rb_action_at(log, i);
        bool fits = sites != NULL ? g_hash_table_contains(sites, GUINT_TO_POINTER(action->site))
                                  : action->thread != action[1].thread;
        if (fits && g_rand_int_range(random, 0, (int32_t)++seen) == 0)
            end = i + 1;
    }
    struct rb_full_plan *plan = rb_log_empty_plan(log);
    for (uint32_t i = 0; i < end; i++)
        rb_plan_add_action(plan, rb_action_at(log, i));
    rb_plan_add_run(plan, g_rand_int_range(random, 0, (int32_t)threads), 1, false);
    return plan;
}

static bool search_afresh(struct shrinker *shrinker, GRand *random) {
    enum { BRANCHES = 8 }; /* from one log, whose log costs as much as several replays */
    uint32_t goal = 0, threads = last_thread(shrinker->best) + 1;
    RB_OWNED(rb_action_log) best = observe(shrinker, shrinker->best, &goal);
    if (best == NULL)
        return false;
    g_autoptr(GHashTable) sites = preempted_sites(best);
    RB_OWNED(rb_action_log) base = NULL;
    for (uint32_t tries = 0; tries < FRESH_TRIES; tries += BRANCHES + 1) {
        /* A random walk among the schedules that have room for one more preemption. */
        bool restart = base == NULL || g_rand_int_range(random, 0, 4) == 0;
        RB_OWNED(rb_full_plan)
        start =
            branch(restart ? best : base, g_rand_boolean(random) ? sites : NULL, threads, random);
        g_clear_pointer(&base, rb_log_free);
        if ((base = observe(shrinker, start, &goal)) == NULL)
            return false;
        for (size_t i = 0; i < BRANCHES; i++)
            if (attempt(shrinker, branch(base, sites, threads, random)))
                return true;
    }
    return false;
}

struct rb_full_plan *rb_shrink(struct rb_study *study, const struct rb_full_plan *plan) {
    RB_OWNED(rb_full_plan) trimmed = rb_trim_spin(study, plan);
    struct shrinker shrinker = {study, rb_avoid_stale_loads(study, trimmed), 0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    do
        descend(&shrinker);
    while (rb_plan_preemptions(shrinker.best) > 1 && search_afresh(&shrinker, random));
    return shrinker.best;
}
