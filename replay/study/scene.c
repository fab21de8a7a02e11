#include "replay/study/scene.h"

/* A wait that never ended conflicts with whatever was done to its object. */
static void add_endings(struct rb_explanation *explanation) {
    struct rb_action_log *log = explanation->log;
    const struct rb_finding *finding = explanation->finding;
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        /* A thread's first party is its wait, and any others are the locks that it holds. */
        bool waits = finding->kind == RB_DEADLOCK &&
                     g_hash_table_add(threads, GUINT_TO_POINTER(party->thread));
        uint32_t action = waits ? RB_NO_ACTION : rb_log_find(log, party->event);
        if (action != RB_NO_ACTION && rb_action_at(log, action)->site != party->site)
            action = RB_NO_ACTION;
        if (action == RB_NO_ACTION && (party->culprit || waits)) {
            struct rb_action ending = {.address = waits ? party->address : 0,
                                       .size = waits && party->address != 0,
                                       .stack = party->stack,
                                       .thread = party->thread,
                                       .site = party->site,
                                       .op = RB_OP_ENDING,
                                       .writes = true};
            action = log->actions->len;
            rb_log_append(log, ending, rb_latest_action(log, action, party->thread));
        }
        g_array_append_val(explanation->party_actions, action);
    }
}

/* A child's death ends only the child, and is a finding once its parent has failed too. */
static uint32_t actions_before_failure(const struct rb_action_log *log,
                                       const struct rb_finding *finding) {
    bool is_death = finding->kind == RB_ASSERTION || finding->kind == RB_CRASH ||
                    finding->kind == RB_EXIT_STATUS;
    if (!is_death || finding->parties->len == 0)
        return log->actions->len;
    const struct rb_finding_party *dying = finding->parties->pdata[0];
    uint32_t end = MIN(rb_log_find(log, dying->event), log->actions->len);
    while (end < log->actions->len && rb_thread_at(log, end) == dying->thread)
        end++;
    return end;
}

/* The last action before which the failing thread can be held without keeping others out. */
static const struct rb_action *hold_back_point(const struct rb_action_log *log, uint32_t happened) {
    uint32_t point = happened - 1, run_start = point;
    const struct rb_action *last = rb_action_at(log, point);
    while (run_start > 0 && rb_thread_at(log, run_start - 1) == last->thread)
        run_start--;
    uint32_t hold = last->op == RB_OP_UNLOCK && point > run_start ? last[-1].held : last->held;
    for (; hold != 0; hold = rb_held_lock_at(log, hold)->outer)
        if (rb_held_lock_at(log, hold)->action >= run_start)
            point = rb_held_lock_at(log, hold)->action;
    return rb_action_at(log, point);
}

/* The threads that act after the failure, as those of other processes do. */
static GHashTable *threads_that_go_on(const struct rb_explanation *explanation) {
    GHashTable *threads = g_hash_table_new(NULL, NULL);
    for (uint32_t i = explanation->before_failure; i < explanation->happened; i++)
        g_hash_table_add(threads, GUINT_TO_POINTER(rb_thread_at(explanation->log, i)));
    return threads;
}

/* A failure often comes from an action that another thread had yet to take. To see those, the
 * failing thread is held back just before its failure while the others go on. */
static bool add_future(struct rb_explanation *explanation, struct rb_study *study, GError **error) {
    struct rb_action_log *log = explanation->log;
    const struct rb_execution *failure = explanation->failure;
    const struct rb_action held = *hold_back_point(log, explanation->before_failure);
    RB_OWNED(rb_full_plan) plan = rb_plan_prefix(failure->plan, held.event - 1);
    for (size_t i = failure->plan->runs->len; i-- > 0;) {
        const struct rb_run *run = rb_run_at(failure->plan, i);
        if (run->thread != held.thread && (run->flags & RB_RUN_PREEMPTED) != 0) {
            rb_plan_add_run(plan, run->thread, RB_UNTIL_BLOCKED, false);
            break;
        }
    }
    uint32_t threads = rb_log_threads(log);
    for (uint32_t i = 0; i < 2 * threads; i++)
        if (i % threads != held.thread)
            rb_plan_add_run(plan, i % threads, RB_UNTIL_BLOCKED, false);

    RB_OWNED(rb_execution) execution = rb_logged_experiment(study, plan);
    if (execution == NULL)
        return true;
    RB_OWNED(rb_action_log) future = rb_log_new(execution);
    g_autoptr(GHashTable) known_already = threads_that_go_on(explanation);
    size_t first = log->actions->len;
    for (size_t i = rb_log_find(future, held.event), n = 0;
         i < future->actions->len && n < RB_UNTIL_BLOCKED; i++, n++) {
        struct rb_action action = *rb_action_at(future, i);
        if (action.thread == held.thread)
            break;
        if (g_hash_table_contains(known_already, GUINT_TO_POINTER(action.thread)))
            continue;
        action.preempted = false;
        rb_log_append(log, action, rb_latest_action(log, log->actions->len, action.thread));
    }
    bool known = rb_log_add_stacks(log, first, study->session, plan, error);
    for (size_t i = first; i < log->actions->len; i++)
        rb_action_at(log, i)->event = 0;
    return known;
}

static bool add_failure(struct rb_explanation *explanation, struct rb_study *study,
                        GError **error) {
    enum rb_kind kind = explanation->finding->kind;
    explanation->before_failure = actions_before_failure(explanation->log, explanation->finding);
    add_endings(explanation);
    return kind == RB_DATA_RACE || kind == RB_DEADLOCK || kind == RB_LIVELOCK ||
           explanation->before_failure == 0 || add_future(explanation, study, error);
}

/* Fills in the explanation's failure and log. */
static bool observe(struct rb_explanation *explanation, const struct rb_full_plan *whole,
                    struct rb_study *study, GError **error) {
    if (study->finding != NULL && study->finding->kind == RB_TIMEOUT)
        return rb_fail(error, RB_STATUS_UNABLE, "a schedule that never ends cannot be re-run");
    RB_OWNED(rb_full_plan) plan = rb_trim_spin(study, whole);
    if (rb_plan_events(plan) > RB_MAX_LOGGED_EVENTS)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "the schedule has more than %d events, the limit for an explanation; "
                       "'racebench shrink' may cut it down",
                       RB_MAX_LOGGED_EVENTS);
    struct rb_execution *failure = explanation->failure =
        rb_execute_with_stacks(study->session, plan, RB_LOG_EVENTS, NULL, error);
    if (failure == NULL)
        return false;
    if (study->finding != NULL &&
        (explanation->finding = rb_execution_find(failure, study->finding)) == NULL)
        return rb_fail(error, RB_STATUS_UNABLE, "the finding does not show in every replay");
    explanation->log = rb_log_new(failure);
    explanation->happened = explanation->before_failure = explanation->log->actions->len;
    g_array_set_size(failure->events, 0);
    return rb_log_add_stacks(explanation->log, 0, study->session, plan, error);
}

struct rb_explanation *rb_set_scene(struct rb_study *study, const struct rb_full_plan *plan,
                                    GError **error) {
    struct rb_explanation *explanation = g_new(struct rb_explanation, 1);
    *explanation =
        (struct rb_explanation){.party_actions = g_array_new(false, false, sizeof(uint32_t)),
                                .cause = rb_cause_new(),
                                .symbols = rb_symbols_ref(rb_session_symbols(study->session))};
    if (observe(explanation, plan, study, error) &&
        (explanation->finding == NULL || add_failure(explanation, study, error)))
        return explanation;
    rb_explanation_free(explanation);
    return NULL;
}

void rb_explanation_free(struct rb_explanation *explanation) {
    if (explanation == NULL)
        return;
    rb_log_free(explanation->log);
    rb_execution_free(explanation->failure);
    g_array_unref(explanation->party_actions);
    rb_cause_free(explanation->cause);
    rb_symbols_unref(explanation->symbols);
    g_free(explanation);
}
