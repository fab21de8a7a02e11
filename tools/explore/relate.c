#include "tools/explore/relate.h"

#include "replay/base/deadline.h"
#include "replay/base/text.h"
#include "replay/study/explain.h"

enum {
    MOST_FINDINGS = 12,
    LONGEST_SCHEDULE = 400000, /* in events */
    TIME_US = G_USEC_PER_SEC   /* for them all, in a run that has --time */
};

static void add_place(GPtrArray *places, const struct rb_action_log *log, uint32_t action) {
    const struct rb_frame *frame = rb_stack_location(rb_action_at(log, action)->stack);
    g_autofree char *place = frame != NULL ? rb_frame_place(frame) : NULL;
    if (place != NULL)
        rb_texts_insert(places, place);
}

/* Empty if it cannot be found quickly. `session` is opened when it is first needed. */
static GPtrArray *cause_of(const char *path, struct rb_session **session) {
    GPtrArray *places = rb_texts_new();
    RB_OWNED(rb_trace) trace = rb_trace_load(path, NULL);
    if (trace == NULL || trace->is_cut || rb_plan_events(trace->plan) > LONGEST_SCHEDULE)
        return places;
    struct rb_config config = rb_trace_config(trace);
    if (*session == NULL)
        *session = rb_session_open(trace->program, &config, NULL);
    RB_OWNED(rb_explanation)
    explanation = *session != NULL ? rb_explain_quickly(trace, *session) : NULL;
    if (explanation == NULL)
        g_clear_pointer(session, rb_session_free);
    for (guint i = 0; explanation != NULL && i < explanation->cause->pairs->len; i++) {
        struct rb_action_pair pair =
            g_array_index(explanation->cause->pairs, struct rb_action_pair, i);
        add_place(places, explanation->log, pair.first);
        add_place(places, explanation->log, pair.then);
    }
    return places;
}

void rb_drop_needless_cause(struct rb_report *report) {
    for (guint i = 0; i < report->entries->len && rb_report_finding_count(report) < 2; i++) {
        struct rb_entry *entry = report->entries->pdata[i];
        if (entry->finding != NULL)
            g_clear_pointer(&entry->finding->cause, g_ptr_array_unref);
    }
}

void rb_relate_findings(struct rb_report *report, const struct rb_search *search) {
    if (rb_report_finding_count(report) < 2 && report->shards < 2)
        return;
    if (search->deadline_us != 0)
        rb_hurry_at(g_get_monotonic_time() + TIME_US);
    RB_OWNED(rb_session) session = NULL;
    for (guint i = 0, count = 0; i < report->entries->len && count < MOST_FINDINGS; i++) {
        struct rb_entry *entry = report->entries->pdata[i];
        if (entry->verdict != RB_REPORTED || entry->caveat != NULL ||
            entry->finding->kind == RB_DATA_RACE || entry->finding->kind == RB_TIMEOUT)
            continue;
        count++;
        if (rb_must_hurry())
            return;
        if (entry->finding->cause == NULL)
            entry->finding->cause = cause_of(entry->trace, &session);
    }
}
