#include "replay/study/explain.h"

#include "replay/base/text.h"
#include "replay/study/locks.h"
#include "replay/study/scene.h"
#include "replay/study/shrink.h"
#include "replay/study/stale.h"
#include "replay/study/witness.h"

enum { WITNESSES = 4 };

/* ---- Causes that the finding shows by itself ---- */

static uint32_t action_of(const struct rb_explanation *explanation,
                          const struct rb_finding_party *party) {
    guint index = 0;
    return g_ptr_array_find(explanation->finding->parties, party, &index)
               ? g_array_index(explanation->party_actions, uint32_t, index)
               : RB_NO_ACTION;
}

static void add_pair(struct rb_cause *cause, uint32_t one, uint32_t other) {
    struct rb_action_pair pair = {MIN(one, other), MAX(one, other), 0};
    if (pair.then != RB_NO_ACTION)
        g_array_append_val(cause->pairs, pair);
}

static void blame_accesses(struct rb_explanation *explanation) {
    const uint32_t *actions = (const void *)explanation->party_actions->data;
    explanation->cause->ground = RB_GROUND_RACE;
    if (explanation->party_actions->len >= 2)
        add_pair(explanation->cause, actions[0], actions[1]);
}

static bool blame_free(struct rb_explanation *explanation) {
    const struct rb_finding_party *freer = rb_party_that(explanation->finding, "freed the block");
    if (explanation->finding->kind != RB_USE_AFTER_FREE || freer == NULL)
        return false;
    explanation->cause->ground = RB_GROUND_FREE;
    add_pair(explanation->cause, action_of(explanation, freer),
             action_of(explanation, explanation->finding->parties->pdata[0]));
    return explanation->cause->pairs->len > 0;
}

/* The action with which another culprit took the lock that `wait` is for, or RB_NO_ACTION. */
static uint32_t taking_of(const struct rb_explanation *explanation, const struct rb_action *wait) {
    const struct rb_action_log *log = explanation->log;
    for (guint i = 0; i < explanation->finding->parties->len; i++) {
        const struct rb_finding_party *party = explanation->finding->parties->pdata[i];
        if (!party->culprit || party->thread == wait->thread)
            continue;
        for (uint32_t hold = rb_action_at(log, action_of(explanation, party))->held; hold != 0;
             hold = rb_held_lock_at(log, hold)->outer)
            if (rb_action_at(log, rb_held_lock_at(log, hold)->action)->address == wait->address)
                return rb_held_lock_at(log, hold)->action;
    }
    return RB_NO_ACTION;
}

static bool blame_cycle(struct rb_explanation *explanation) {
    const GPtrArray *parties = explanation->finding->parties;
    guint culprits = 0;
    for (; explanation->finding->kind == RB_DEADLOCK && culprits < parties->len &&
           ((const struct rb_finding_party *)parties->pdata[culprits])->culprit;
         culprits++) {
        uint32_t wait = action_of(explanation, parties->pdata[culprits]);
        add_pair(explanation->cause, taking_of(explanation, rb_action_at(explanation->log, wait)),
                 wait);
    }
    explanation->cause->ground = RB_GROUND_CYCLE;
    if (explanation->cause->pairs->len < culprits)
        g_array_set_size(explanation->cause->pairs, 0);
    return explanation->cause->pairs->len > 0;
}

/* ---- The others ---- */

static bool blame_stale_loads(struct rb_explanation *explanation, const struct rb_trace *trace,
                              struct rb_study *study, bool is_quick) {
    const GArray *loads = explanation->failure->stale_loads;
    RB_OWNED(rb_full_plan) fewest = rb_drop_stale_loads(study, explanation->failure->plan);
    for (guint i = 0; i < loads->len; i++) {
        const struct rb_stale_reply *stale = &g_array_index(loads, struct rb_stale_reply, i);
        if (rb_plan_has_stale_load(fewest, stale))
            add_pair(explanation->cause, rb_log_find(explanation->log, stale->missed.event),
                     rb_log_find(explanation->log, stale->load.event));
    }
    if (explanation->cause->pairs->len == 0)
        return false;
    explanation->cause->ground = RB_GROUND_STALE;
    if (!is_quick)
        explanation->cause->strengthening = rb_strengthen(study, trace, fewest);
    return true;
}

/* Shrunk, since a schedule that has the fault twice is not averted by one swap. */
static GPtrArray *other_scenes(const struct rb_trace *trace, struct rb_session *session,
                               bool *any_passed) {
    GPtrArray *scenes = g_ptr_array_new_with_free_func((GDestroyNotify)rb_explanation_free);
    g_autoptr(GPtrArray) plans = rb_find_witnesses(trace, WITNESSES, any_passed);
    for (guint i = 0; i < plans->len; i++) {
        struct rb_study study = {.session = session,
                                 .finding = trace->finding,
                                 .budget = {.executions = 150, .events = 2000000}};
        RB_OWNED(rb_full_plan) plan = rb_shrink(&study, plans->pdata[i]);
        study.budget =
            (struct rb_budget){.executions = 20, .events = 2 * (uint64_t)RB_MAX_LOGGED_EVENTS};
        struct rb_explanation *scene = rb_set_scene(&study, plan, NULL);
        if (scene != NULL)
            g_ptr_array_add(scenes, scene);
        rb_study_end(&study, NULL);
    }
    return scenes;
}

static void experiment(struct rb_explanation *explanation, struct rb_study *study,
                       const GArray *witnesses) {
    uint32_t before = explanation->before_failure;
    rb_find_cause(study, explanation->log, explanation->failure,
                  before > 0 ? rb_thread_at(explanation->log, before - 1) : 0, witnesses,
                  explanation->cause);
}

static void experiment_fully(struct rb_explanation *explanation, const struct rb_trace *trace,
                             struct rb_study *study) {
    bool any_passed = false;
    g_autoptr(GPtrArray) others = other_scenes(trace, study->session, &any_passed);
    g_autoptr(GArray) witnesses = g_array_new(false, false, sizeof(struct rb_witness));
    for (guint i = 0; i < others->len; i++) {
        const struct rb_explanation *other = others->pdata[i];
        g_array_append_vals(witnesses, &(struct rb_witness){other->log, other->failure->findings},
                            1);
    }
    experiment(explanation, study, witnesses);
    /* The search makes other choices too, so its passes count only where those do not matter. */
    explanation->cause->averted += any_passed && explanation->cause->choices == 0;
}

static void investigate(struct rb_explanation *explanation, const struct rb_trace *trace,
                        struct rb_study *study, bool is_quick) {
    bool is_race = explanation->finding->kind == RB_DATA_RACE;
    if (is_race)
        rb_add_locks(explanation->failure, study->session, &study->error);
    else if (!is_quick)
        rb_try_surprises(study, explanation->log, explanation->cause);
    if (blame_stale_loads(explanation, trace, study, is_quick))
        return;
    if (is_race) {
        blame_accesses(explanation);
        return;
    }
    if (blame_free(explanation) || blame_cycle(explanation))
        return;
    if (is_quick)
        experiment(explanation, study, NULL);
    else
        experiment_fully(explanation, trace, study);
}

static struct rb_explanation *explain(const struct rb_trace *trace, struct rb_study *study,
                                      bool is_quick, GError **error) {
    RB_OWNED(rb_explanation) explanation = rb_set_scene(study, trace->plan, error);
    if (explanation != NULL) {
        explanation->directory = rb_intern(trace->program->directory);
        if (explanation->finding != NULL)
            investigate(explanation, trace, study, is_quick);
    }
    return rb_study_end(study, explanation != NULL ? error : NULL) ? g_steal_pointer(&explanation)
                                                                   : NULL;
}

/* The budget is a few seconds' worth for a program on oneDNN. */
struct rb_explanation *rb_explain(const struct rb_trace *trace, struct rb_session *session,
                                  GError **error) {
    struct rb_study study = {session, trace->finding,
                             .budget = {.executions = 2000, .events = 40000000}};
    return explain(trace, &study, false, error);
}

struct rb_explanation *rb_explain_quickly(const struct rb_trace *trace,
                                          struct rb_session *session) {
    struct rb_study study = {session, trace->finding, .budget = {150, 2000000}};
    return explain(trace, &study, true, NULL);
}
