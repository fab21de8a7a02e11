#include "tools/suite/budget.h"

enum {
    /* In microseconds. Starting a large program takes a tenth of the first. */
    SHORTEST_VISIT = 200000,
    SHORTEST_LOOK = 50000,
    /* Of an equal share of the time that is left. The rest is for starting, and for traces. */
    LOOKS_PERCENT = 75
};

/* A test's time counts so many times over, when it is compared with others'. */
enum weight { NEW_PAIRS = 1, UNFINISHED = 2, NEW_ORDERS = 4, NOTHING_NEW = 32 };

struct account {
    enum { UNSEEN, OPEN, IN_VISIT, CLOSED } state;
    enum weight weight;
    gint64 spent_us;
    gint64 last_length_us;
    gint64 began_us;
};

struct rb_suite_budget {
    const GPtrArray *reports;
    struct rb_budget_terms terms;
    unsigned busy_jobs;
    guint unseen;
    guint next_unseen;
    guint closed;
    struct account accounts[];
};

struct rb_suite_budget *rb_budget_new(const GPtrArray *reports,
                                      const struct rb_budget_terms *terms) {
    struct rb_suite_budget *budget =
        g_malloc0(sizeof *budget + reports->len * sizeof *budget->accounts);
    budget->reports = reports;
    budget->terms = *terms;
    for (guint i = 0; i < reports->len; i++) {
        const struct rb_report *report = reports->pdata[i];
        bool cannot_run = report->skipped != NULL || report->ending == RB_ENDING_ERROR;
        budget->accounts[i].state = cannot_run ? CLOSED : UNSEEN;
        budget->closed += cannot_run;
    }
    budget->unseen = reports->len - budget->closed;
    return budget;
}

void rb_budget_free(struct rb_suite_budget *budget) {
    g_free(budget);
}

static gint64 time_left(const struct rb_suite_budget *budget) {
    return budget->terms.deadline_us != 0 ? budget->terms.deadline_us - g_get_monotonic_time()
                                          : G_MAXINT64;
}

/* The open account that has had least, of those for which there is time to get further. */
static struct account *neediest(struct rb_suite_budget *budget, gint64 left_us) {
    struct account *best = NULL;
    for (struct account *each = budget->accounts; each < budget->accounts + budget->reports->len;
         each++)
        if (each->state == OPEN && each->last_length_us < left_us &&
            (best == NULL || (each->spent_us + SHORTEST_VISIT) * each->weight <
                                 (best->spent_us + SHORTEST_VISIT) * best->weight))
            best = each;
    return best;
}

static struct account *next_unseen(struct rb_suite_budget *budget) {
    while (budget->accounts[budget->next_unseen].state != UNSEEN)
        budget->next_unseen++;
    return &budget->accounts[budget->next_unseen];
}

static gint64 length_of_visit(const struct rb_suite_budget *budget, const struct account *account,
                              gint64 left_us) {
    guint rivals = budget->reports->len - budget->closed;
    if (account->state == UNSEEN)
        return MAX(left_us / MAX(budget->unseen / budget->terms.jobs, 1) * LOOKS_PERCENT / 100,
                   SHORTEST_LOOK);
    if (rivals <= budget->terms.jobs)
        return left_us;
    return MAX((account->weight == UNFINISHED ? 4 : 2) * account->last_length_us, SHORTEST_VISIT);
}

bool rb_budget_grant(struct rb_suite_budget *budget, struct rb_grant *grant) {
    gint64 left_us = time_left(budget);
    if (budget->busy_jobs >= budget->terms.jobs || left_us < SHORTEST_LOOK)
        return false;
    struct account *account = budget->unseen > 0 ? next_unseen(budget) : neediest(budget, left_us);
    if (account == NULL)
        return false;
    guint test = (guint)(account - budget->accounts);
    const struct rb_report *report = budget->reports->pdata[test];
    bool is_first_look =
        account->state == UNSEEN || report->schedules == 0 || rb_was_cut_for_time(report);
    guint rivals = budget->reports->len - budget->closed;
    *grant = (struct rb_grant){
        .test = test,
        .jobs = is_first_look
                    ? 1
                    : CLAMP(budget->terms.jobs / rivals, 1, budget->terms.jobs - budget->busy_jobs),
        .is_first_look = is_first_look,
        .most_events = budget->terms.most_events,
    };
    account->began_us = g_get_monotonic_time();
    if (budget->terms.deadline_us != 0)
        grant->deadline_us =
            account->began_us + MIN(length_of_visit(budget, account, left_us), left_us);
    budget->unseen -= account->state == UNSEEN;
    account->state = IN_VISIT;
    budget->busy_jobs += grant->jobs;
    return true;
}

static enum weight weight_of(const struct rb_report *report) {
    struct rb_coverage seen;
    if (report->failing > 0)
        return NOTHING_NEW;
    if (report->cut == report->schedules)
        return UNFINISHED;
    if (!rb_report_coverage(report, &seen) ||
        rb_distinct_since(&report->pairs, report->first_seed + report->schedules / 2) > 0)
        return NEW_PAIRS;
    return seen.late_orders > 0 ? NEW_ORDERS : NOTHING_NEW;
}

static bool is_finished(const struct rb_report *report, const struct rb_grant *grant) {
    if (report->skipped != NULL || report->complete)
        return true;
    if (report->ending == RB_ENDING_TIME || report->ending == RB_ENDING_INTERRUPTED)
        return false;
    bool is_single_threaded = report->threads < 2 && report->cut == 0;
    return report->ending != RB_ENDING_FINISHED || !grant->is_first_look || is_single_threaded;
}

void rb_budget_settle(struct rb_suite_budget *budget, const struct rb_grant *grant) {
    struct account *account = &budget->accounts[grant->test];
    const struct rb_report *report = budget->reports->pdata[grant->test];
    account->last_length_us = g_get_monotonic_time() - account->began_us;
    account->spent_us += account->last_length_us;
    account->weight = weight_of(report);
    account->state = is_finished(report, grant) ? CLOSED : OPEN;
    budget->closed += account->state == CLOSED;
    budget->busy_jobs -= grant->jobs;
}

bool rb_budget_is_spent(const struct rb_suite_budget *budget) {
    return budget->closed == budget->reports->len;
}
