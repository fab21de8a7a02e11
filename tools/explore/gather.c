/* The library tells findings apart by keys, which are finer than a user's "kind and place". Each
 * key is filed once, at the first seed that shows it, so nothing depends on which worker was
 * quickest. */
#include "tools/explore/gather.h"

#include "replay/base/deadline.h"
#include "replay/base/text.h"
#include "replay/trace/finding_reply.h"
#include "tools/explore/evidence.h"
#include "tools/explore/interrupt.h"

static const char unjudged[] = "the last schedule had a race, and is not counted, since time ran "
                               "out before that was held against the suppressions";

struct rb_gatherer {
    const struct rb_search *search;
    struct rb_report *report;
    unsigned findings[RB_KIND_COUNT];
    GHashTable *sightings; /* a key that is not yet filed -> its finding */
    struct rb_evidence evidence;
    struct rb_surprises_reply surprises; /* of its schedule, */
    bool knows_surprises;                /* unless the program is too old to tell */
};

struct rb_gatherer *rb_gatherer_new(const struct rb_search *search, struct rb_report *report,
                                    enum rb_rules rules) {
    struct rb_gatherer *gatherer = g_new0(struct rb_gatherer, 1);
    gatherer->search = search;
    gatherer->report = report;
    gatherer->evidence = (struct rb_evidence){
        search, report, rules, .events = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    gatherer->sightings =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)rb_finding_free);
    for (guint i = 0; i < report->entries->len; i++) {
        const struct rb_entry *entry = report->entries->pdata[i];
        if (entry->verdict == RB_REPORTED)
            gatherer->findings[entry->finding->kind]++;
    }
    guint place = 0; /* a run that is resumed begins with that schedule */
    if (g_ptr_array_find_with_equal_func(report->notes.warnings, unjudged, g_str_equal, &place))
        g_ptr_array_remove_index(report->notes.warnings, place);
    return gatherer;
}

void rb_gatherer_free(struct rb_gatherer *gatherer) {
    if (gatherer == NULL)
        return;
    rb_evidence_clear(&gatherer->evidence);
    g_hash_table_unref(gatherer->sightings);
    g_free(gatherer);
}

/* Whether the one frame that exploring keeps is too little to say where a finding belongs. */
static bool needs_stacks(const struct rb_search *search, const struct rb_finding *finding) {
    if (finding->kind == RB_TIMEOUT || search->ignored & RB_KIND_BIT(finding->kind))
        return false;
    if (finding->kind == RB_DATA_RACE && search->suppressions->len > 0)
        return true;
    for (guint i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        const struct rb_frame *location = rb_stack_location(party->stack);
        if (party->culprit && (location == NULL || !location->user))
            return true;
    }
    return false;
}

/* If the replay does not show it, the sighting stands: with fewer frames it can only match fewer
 * suppressions. */
static const struct rb_finding *with_stacks(struct rb_gatherer *gatherer,
                                            const struct rb_finding *sighting) {
    if (!rb_evidence_can_replay(&gatherer->evidence) || !needs_stacks(gatherer->search, sighting))
        return sighting;
    const struct rb_execution *replay = rb_evidence_inspect(&gatherer->evidence);
    const struct rb_finding *whole = replay != NULL ? rb_execution_find(replay, sighting) : NULL;
    return whole != NULL && whole->key == sighting->key ? whole : sighting;
}

static bool fill_entry(struct rb_gatherer *gatherer, struct rb_entry *entry,
                       const struct rb_finding *finding, GError **error) {
    entry->finding = rb_finding_copy(finding);
    entry->output = g_strdup(gatherer->evidence.output);
    return rb_evidence_attach(&gatherer->evidence, entry, gatherer->findings[finding->kind]++,
                              error);
}

/* A pass means little if the same decisions can lead elsewhere. */
static void repeat_pass(struct rb_gatherer *gatherer, const struct rb_schedule_reply *schedule) {
    const struct rb_execution *again = rb_evidence_inspect(&gatherer->evidence);
    if (again == NULL || (again->divergence == NULL && again->findings->len == 0 &&
                          again->schedule.events == schedule->events))
        return;
    static const char text[] =
        "a schedule that passed went another way when its decisions were replayed, so the program "
        "depends on something outside the schedule, such as a file, and its traces may not replay";
    rb_texts_insert(gatherer->report->notes.warnings, text);
    rb_notes_assume(&gatherer->report->notes, "outside", text);
}

static bool check_keys(const struct rb_gatherer *gatherer, const uint64_t *keys, uint32_t count,
                       GError **error) {
    for (uint32_t i = 0; i < count; i++)
        if (rb_report_entry_of_key(gatherer->report, keys[i]) == NULL &&
            !g_hash_table_contains(gatherer->sightings, &keys[i]))
            return rb_fail(error, RB_STATUS_UNABLE,
                           "%s named a finding that it never described; it may have overwritten "
                           "racebench's memory",
                           gatherer->report->program->argv[0]);
    return true;
}

/* The sighting of that key, unless it has been filed. */
static const struct rb_finding *news_of(const struct rb_gatherer *gatherer, uint64_t key) {
    return rb_report_entry_of_key(gatherer->report, key) == NULL
               ? g_hash_table_lookup(gatherer->sightings, &key)
               : NULL;
}

static void describe_schedule(struct rb_gatherer *gatherer,
                              const struct rb_schedule_reply *schedule) {
    const uint64_t *keys = (const uint64_t *)(schedule + 1);
    gatherer->evidence.schedule = *schedule;
    for (uint32_t i = 0; i < schedule->finding_count; i++) {
        const struct rb_finding *finding = news_of(gatherer, keys[i]);
        if (finding != NULL) {
            gatherer->evidence.kinds |= RB_KIND_BIT(finding->kind);
            rb_finding_add_events(finding, gatherer->evidence.events);
        }
    }
}

/* Whether all that is new may be suppressed, by frames that there is no time left to find. */
static bool cannot_be_judged(struct rb_gatherer *gatherer) {
    const struct rb_search *search = gatherer->search;
    struct rb_evidence *evidence = &gatherer->evidence;
    return (evidence->kinds & ~search->ignored) == RB_KIND_BIT(RB_DATA_RACE) &&
           search->suppressions->len > 0 && rb_evidence_can_replay(evidence) &&
           rb_evidence_inspect(evidence) == NULL && rb_time_left_us() == 0;
}

/* Why the test has skipped itself in this, its first schedule; or NULL. */
static char *reason_to_skip(const struct rb_gatherer *gatherer,
                            const struct rb_schedule_reply *schedule) {
    const struct rb_visit *visit = gatherer->search->visit;
    const char *output = gatherer->evidence.output;
    if (visit == NULL || gatherer->report->schedules > 0)
        return NULL;
    const uint64_t *keys = (const uint64_t *)(schedule + 1);
    const struct rb_finding *last =
        schedule->finding_count > 0 ? news_of(gatherer, keys[schedule->finding_count - 1]) : NULL;
    if (last != NULL && (last->kind != RB_EXIT_STATUS || visit->skip_status != 0))
        return rb_finding_exit_status(last) == visit->skip_status && visit->skip_status != 0
                   ? g_strdup_printf("it exits with status %d, to skip itself", visit->skip_status)
                   : NULL;
    return visit->skip_output != NULL && output != NULL &&
                   g_regex_match(visit->skip_output, output, 0, NULL)
               ? g_strdup("it prints that it is skipped")
               : NULL;
}

static bool count_schedule(struct rb_gatherer *gatherer, const struct rb_schedule_reply *schedule,
                           GError **error) {
    const struct rb_search *search = gatherer->search;
    const uint64_t *keys = (const uint64_t *)(schedule + 1);
    if (!check_keys(gatherer, keys, schedule->finding_count, error))
        return false;
    gatherer->report->skipped = reason_to_skip(gatherer, schedule);
    if (gatherer->report->skipped != NULL)
        return true;
    describe_schedule(gatherer, schedule);
    if (cannot_be_judged(gatherer)) {
        rb_texts_insert(gatherer->report->notes.warnings, unjudged);
        gatherer->report->ending = rb_interrupted() ? RB_ENDING_INTERRUPTED : RB_ENDING_TIME;
        return true;
    }
    bool saved = true;
    const struct rb_finding *last = NULL;
    for (uint32_t i = 0; i < schedule->finding_count; i++) {
        if (rb_report_entry_of_key(gatherer->report, keys[i]) != NULL)
            continue;
        const struct rb_finding *finding =
            with_stacks(gatherer, g_hash_table_lookup(gatherer->sightings, &keys[i]));
        struct rb_entry *entry =
            rb_report_classify(gatherer->report, finding, search->ignored, search->suppressions);
        if (entry->verdict != RB_REPORTED)
            continue;
        last = finding;
        if (entry->finding == NULL)
            saved &= fill_entry(gatherer, entry, finding, saved ? error : NULL);
    }
    rb_report_count(gatherer->report, schedule, keys);
    for (uint32_t i = 0; i < schedule->finding_count && gatherer->knows_surprises; i++) {
        const struct rb_entry *entry = rb_report_entry_of_key(gatherer->report, keys[i]);
        if (entry->finding != NULL)
            rb_needs_narrow(entry->finding->needs, &gatherer->surprises);
    }
    /* The first schedule sends its plan only for the sake of --save or of its output. */
    if (schedule->finding_count == 0 && !(schedule->flags & RB_WAS_CUT) &&
        gatherer->report->schedules > 1 && rb_evidence_can_replay(&gatherer->evidence))
        repeat_pass(gatherer, schedule);
    if (search->save != NULL && saved)
        saved = rb_evidence_save(&gatherer->evidence, last, error);
    if (g_hash_table_size(gatherer->sightings) > 0)
        for (uint32_t i = 0; i < schedule->finding_count; i++)
            g_hash_table_remove(gatherer->sightings, &keys[i]);
    return saved;
}

static void note_sighting(struct rb_gatherer *gatherer, const struct rb_finding_reply *reply,
                          struct rb_symbols *symbols) {
    gatherer->evidence.kinds |= reply->kind == RB_TIMEOUT ? RB_KIND_BIT(RB_TIMEOUT) : 0;
    if (rb_report_entry_of_key(gatherer->report, reply->key) != NULL)
        return;
    struct rb_finding *finding = rb_finding_decode(reply, symbols);
    g_hash_table_replace(gatherer->sightings, &finding->key, finding);
}

bool rb_gather(struct rb_gatherer *gatherer, const struct rb_reply *reply,
               struct rb_symbols *symbols, GError **error) {
    struct rb_report *report = gatherer->report;
    bool well = true;
    switch (reply->type) {
    case RB_REPLY_FINDING:
        note_sighting(gatherer, reply->body, symbols);
        break;
    case RB_REPLY_PLAN:
        g_clear_pointer(&gatherer->evidence.plan, rb_plan_free);
        gatherer->evidence.plan = rb_plan_decode(reply->body);
        break;
    case RB_REPLY_OUTPUT:
        g_free(gatherer->evidence.output);
        gatherer->evidence.output = rb_output_decode(reply);
        break;
    case RB_REPLY_PAIR: {
        const struct rb_pair_reply *pair = reply->body;
        rb_distinct_add(&report->pairs, (uint64_t)pair->first << 32 | pair->then,
                        report->next_seed);
        break;
    }
    case RB_REPLY_SCHEDULE:
        if (((const struct rb_schedule_reply *)reply->body)->seed >= report->next_seed)
            well = count_schedule(gatherer, reply->body, error);
        rb_evidence_forget(&gatherer->evidence);
        gatherer->knows_surprises = false;
        break;
    case RB_REPLY_SURPRISES:
        gatherer->surprises = *(const struct rb_surprises_reply *)reply->body;
        gatherer->knows_surprises = true;
        break;
    case RB_REPLY_DONE:
        report->complete = ((const struct rb_done_reply *)reply->body)->complete != 0;
        report->surprises = ((const struct rb_done_reply *)reply->body)->max_surprises;
        break;
    default:
        break;
    }
    return well;
}
