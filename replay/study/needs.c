#include "replay/study/needs.h"

#include "replay/base/text.h"
#include "replay/study/stale.h"

enum { MOST_STALLS = 24, EVERY_RUN = -1 };

/* The schedule so far, which has lost all that it was found not to need. */
struct trial {
    struct rb_study *study;
    struct rb_full_plan *plan;
    uint64_t stall_ns;
};

/* Frees `candidate`, or keeps it if it fails alike. */
static bool still_fails(struct trial *trial, struct rb_full_plan *candidate) {
    RB_OWNED(rb_execution) execution = rb_experiment(trial->study, candidate, 0);
    rb_plan_free(candidate);
    if (execution == NULL || rb_execution_find(execution, trial->study->finding) == NULL ||
        execution->stall_ns > trial->stall_ns)
        return false;
    rb_plan_free(trial->plan);
    trial->plan = rb_plan_copy(execution->plan);
    trial->stall_ns = execution->stall_ns;
    return true;
}

static bool needs_choices(struct trial *trial, enum rb_choice_kind kind) {
    RB_OWNED(rb_full_plan) candidate = rb_plan_copy(trial->plan);
    for (guint i = candidate->choices->len; i-- > 0;)
        if (g_array_index(candidate->choices, struct rb_choice, i).kind == kind)
            g_array_remove_index(candidate->choices, i);
    return candidate->choices->len < trial->plan->choices->len &&
           !still_fails(trial, g_steal_pointer(&candidate));
}

static bool does_without_stall(struct trial *trial, int64_t run) {
    struct rb_full_plan *candidate = rb_plan_copy(trial->plan);
    for (int64_t i = 0; i < candidate->runs->len; i++)
        if (run == EVERY_RUN || run == i)
            rb_run_at(candidate, i)->flags &= ~RB_RUN_STALLS;
    return still_fails(trial, candidate);
}

/* The place of the wait that the run at that index ends. */
static const char *place_of_wait(struct trial *trial, guint run) {
    uint32_t event = 1;
    for (guint i = 0; i < run; i++)
        event += rb_run_at(trial->plan, i)->events;
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof event);
    g_array_append_val(events, event);
    struct rb_session *session = trial->study->session;
    RB_OWNED(rb_execution) execution = rb_execute(session, trial->plan, RB_LENIENT, events, NULL);
    if (execution == NULL || execution->stacks->len == 0)
        return NULL;
    const struct rb_stack_reply *reply = (const void *)execution->stacks->data;
    g_autoptr(GPtrArray) stack =
        rb_symbols_stack(rb_session_symbols(session), reply->frames, reply->frame_count);
    g_autofree char *place = stack->len > 0 ? rb_frame_place(rb_stack_location(stack)) : NULL;
    return rb_intern(place);
}

static void add_stall(struct trial *trial, GArray *needs) {
    if (trial->stall_ns > 0)
        does_without_stall(trial, EVERY_RUN);
    int64_t needed = -1;
    for (int64_t run = 0, tried = 0; run < trial->plan->runs->len && trial->stall_ns > 0 &&
                                     tried < MOST_STALLS && rb_study_can_go_on(trial->study);
         run++) {
        if (!(rb_run_at(trial->plan, run)->flags & RB_RUN_STALLS))
            continue;
        tried++;
        needed = does_without_stall(trial, run) ? needed : run;
    }
    if (trial->stall_ns == 0)
        return;
    struct rb_need need = {RB_NEED_STALL, trial->stall_ns,
                           .wait = needed >= 0 ? place_of_wait(trial, (guint)needed) : NULL};
    g_array_prepend_val(needs, need);
}

static void add_stale_loads(struct trial *trial, GArray *needs) {
    RB_OWNED(rb_full_plan) fewest = rb_avoid_stale_loads(trial->study, trial->plan);
    rb_add_stale_needs(trial->study->session, fewest, needs);
}

GArray *rb_find_needs(struct rb_study *study, const struct rb_execution *failure) {
    struct trial trial = {study, rb_trim_spin(study, failure->plan), failure->stall_ns};
    g_autoptr(GArray) needs = rb_needs_new();
    bool has_lasted = true;
    for (uint32_t kind = 0; kind < RB_CHOICE_COUNT; kind++) {
        bool could = rb_study_can_go_on(study);
        if (rb_need_name(kind) != NULL && needs_choices(&trial, kind)) {
            if (kind == RB_CHOICE_STALE_LOAD)
                add_stale_loads(&trial, needs);
            else
                g_array_append_vals(needs, &(struct rb_need){.kind = kind}, 1);
            has_lasted &= could;
        }
    }
    has_lasted &= trial.stall_ns == 0 || rb_study_can_go_on(study);
    add_stall(&trial, needs);
    rb_plan_free(trial.plan);
    return has_lasted && study->error == NULL ? g_steal_pointer(&needs) : NULL;
}
