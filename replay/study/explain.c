#include "replay/study/explain.h"

/* A few seconds for a program on oneDNN. */
static const struct rb_budget budget = {.executions = 1500, .events = 40000000};

/* A wait that never ended conflicts with whatever was done to its object. */
static void add_endings(struct rb_explanation *explanation) {
    struct rb_history *history = explanation->history;
    const struct rb_finding *finding = explanation->finding;
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        /* A thread's first party is its wait, and any others are the locks that it holds. */
        bool waits = finding->kind == RB_DEADLOCK &&
                     g_hash_table_add(threads, GUINT_TO_POINTER(party->thread));
        uint32_t step = waits ? RB_NO_STEP : rb_history_find(history, party->event);
        if (step != RB_NO_STEP && rb_step_at(history, step)->site != party->site)
            step = RB_NO_STEP;
        if (step == RB_NO_STEP && (party->culprit || waits)) {
            struct rb_step ending = {.address = waits ? party->address : 0,
                                     .size = waits && party->address != 0,
                                     .stack = party->stack,
                                     .thread = party->thread,
                                     .site = party->site,
                                     .op = RB_OP_ENDING,
                                     .writes = true};
            step = history->steps->len;
            rb_history_append(history, ending, rb_latest_step(history, step, party->thread));
        }
        g_array_append_val(explanation->party_steps, step);
    }
}

/* The last step before which the failing thread can be held without keeping others out. */
static const struct rb_step *brink(const struct rb_history *history, uint32_t happened) {
    uint32_t point = happened - 1, run_start = point;
    const struct rb_step *last = rb_step_at(history, point);
    while (run_start > 0 && rb_step_at(history, run_start - 1)->thread == last->thread)
        run_start--;
    uint32_t hold = last->op == RB_OP_UNLOCK && point > run_start ? last[-1].held : last->held;
    for (; hold != 0; hold = rb_hold_at(history, hold)->outer)
        if (rb_hold_at(history, hold)->step >= run_start)
            point = rb_hold_at(history, hold)->step;
    return rb_step_at(history, point);
}

/* A failure often comes from a step that another thread had yet to take. To see those, the failing
 * thread is held at the brink while the others go on. */
static bool add_future(struct rb_history *history, uint32_t happened, struct rb_lab *lab,
                       const struct rb_execution *failure, GError **error) {
    const struct rb_step held = *brink(history, happened);
    RB_OWNED(rb_decisions) decisions = rb_decisions_prefix(failure->decisions, held.event - 1);
    for (size_t i = failure->decisions->runs->len; i-- > 0;) {
        const struct rb_run *run = rb_run_at(failure->decisions, i);
        if (run->thread != held.thread && (run->flags & RB_RUN_PREEMPTED) != 0) {
            rb_decisions_add_run(decisions, run->thread, RB_UNTIL_BLOCKED, false);
            break;
        }
    }
    for (uint32_t i = 0; i < 2 * failure->schedule.threads; i++)
        if (i % failure->schedule.threads != held.thread)
            rb_decisions_add_run(decisions, i % failure->schedule.threads, RB_UNTIL_BLOCKED, false);

    RB_OWNED(rb_execution) execution = rb_logged_experiment(lab, decisions);
    if (execution == NULL)
        return true;
    RB_OWNED(rb_history) future = rb_history_new(execution);
    size_t first = history->steps->len;
    for (size_t i = rb_history_find(future, held.event), n = 0;
         i < future->steps->len && n < RB_UNTIL_BLOCKED; i++, n++) {
        struct rb_step step = *rb_step_at(future, i);
        if (step.thread == held.thread)
            break;
        step.preempted = false;
        rb_history_append(history, step, rb_latest_step(history, history->steps->len, step.thread));
    }
    bool known = rb_history_add_stacks(history, first, lab->session, decisions, error);
    for (size_t i = first; i < history->steps->len; i++)
        rb_step_at(history, i)->event = 0;
    return known;
}

static void blame_accesses(struct rb_explanation *explanation) {
    const uint32_t *steps = (const void *)explanation->party_steps->data;
    if (explanation->party_steps->len < 2 || MAX(steps[0], steps[1]) == RB_NO_STEP)
        return;
    struct rb_conflict pair = {MIN(steps[0], steps[1]), MAX(steps[0], steps[1]), 0};
    g_array_append_val(explanation->cause->pairs, pair);
}

static bool investigate(struct rb_explanation *explanation, struct rb_lab *lab, GError **error) {
    struct rb_history *history = explanation->history;
    enum rb_kind kind = explanation->finding->kind;
    uint32_t happened = history->steps->len;
    add_endings(explanation);
    if (kind == RB_DATA_RACE) {
        blame_accesses(explanation);
        return true;
    }
    bool stuck = kind == RB_DEADLOCK || kind == RB_LIVELOCK;
    if (!stuck && happened > 0 && !add_future(history, happened, lab, explanation->failure, error))
        return false;
    rb_cause_free(explanation->cause);
    explanation->cause = rb_find_cause(lab, history, explanation->failure);
    return true;
}

/* Fills in the explanation's failure and history. */
static bool observe(struct rb_explanation *explanation, const struct rb_trace *trace,
                    struct rb_lab *lab, GError **error) {
    if (trace->finding != NULL && trace->finding->kind == RB_TIMEOUT)
        return rb_fail(error, RB_STATUS_UNABLE, "a schedule that never ends cannot be re-run");
    RB_OWNED(rb_decisions) decisions = rb_trim_spin(lab, trace->decisions);
    if (rb_decisions_events(decisions) > RB_MAX_LOGGED_EVENTS)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "the schedule has more than %d events, the limit for an explanation; "
                       "'racebench shrink' may cut it down",
                       RB_MAX_LOGGED_EVENTS);
    struct rb_execution *failure = explanation->failure =
        rb_execute_with_stacks(lab->session, decisions, RB_LOG_EVENTS, NULL, error);
    if (failure == NULL)
        return false;
    if (trace->finding != NULL &&
        (explanation->finding = rb_execution_find(failure, trace->finding)) == NULL)
        return rb_fail(error, RB_STATUS_UNABLE, "the finding does not show in every replay");
    explanation->history = rb_history_new(failure);
    g_array_set_size(failure->events, 0);
    return rb_history_add_stacks(explanation->history, 0, lab->session, decisions, error);
}

struct rb_explanation *rb_explain(const struct rb_trace *trace, struct rb_session *session,
                                  GError **error) {
    struct rb_explanation *explanation = g_new(struct rb_explanation, 1);
    *explanation =
        (struct rb_explanation){.party_steps = g_array_new(false, false, sizeof(uint32_t)),
                                .cause = rb_cause_new(),
                                .symbols = rb_symbols_ref(rb_session_symbols(session))};
    struct rb_lab lab = {.session = session, .finding = trace->finding, .budget = budget};
    bool explained = observe(explanation, trace, &lab, error) &&
                     (explanation->finding == NULL || investigate(explanation, &lab, error));
    if (rb_lab_close(&lab, explained ? error : NULL) && explained)
        return explanation;
    rb_explanation_free(explanation);
    return NULL;
}

void rb_explanation_free(struct rb_explanation *explanation) {
    if (explanation == NULL)
        return;
    rb_history_free(explanation->history);
    rb_execution_free(explanation->failure);
    g_array_unref(explanation->party_steps);
    rb_cause_free(explanation->cause);
    rb_symbols_unref(explanation->symbols);
    g_free(explanation);
}
