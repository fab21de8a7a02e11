#include "tools/report/suite.h"

#include "replay/base/text.h"
#include "tools/report/groups.h"
#include "tools/report/text.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_WARNINGS = 5, LONGEST_MESSAGE = 120 };

/* Of the groups' leaders, one that can be replayed and needs nothing; a failure rather than a race.
 */
static const struct rb_entry *leading_entry(const struct rb_report *report) {
    g_autoptr(GPtrArray) groups = rb_report_groups(report, false);
    const struct rb_entry *best = NULL;
    int best_rank = -1;
    for (guint i = 0; i < groups->len; i++) {
        const struct rb_entry *entry = rb_group_entry(groups->pdata[i], 0);
        int rank = 4 * (entry->caveat == NULL) + 2 * !rb_entry_has_needs(entry) +
                   (entry->finding->kind != RB_DATA_RACE);
        if (rank > best_rank) {
            best = entry;
            best_rank = rank;
        }
    }
    return best;
}

static char *in_one_line(const char *message) {
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);
    g_autofree char *line = g_regex_replace_literal(spaces, message, -1, 0, " ", 0, NULL);
    if (g_utf8_strlen(line, -1) <= LONGEST_MESSAGE)
        return g_steal_pointer(&line);
    g_autofree char *start = g_utf8_substring(line, 0, LONGEST_MESSAGE);
    return g_strconcat(start, "...", NULL);
}

static void write_failure(struct rb_page *page, const struct rb_report *report) {
    const struct rb_entry *entry = leading_entry(report);
    if (entry == NULL)
        return;
    g_autoptr(GPtrArray) locations = rb_finding_locations(entry->finding);
    g_autofree char *places = rb_texts_join(locations, " and ");
    g_autofree char *message = in_one_line(entry->finding->message);
    rb_page_add(page, RB_BAD, "%s", rb_kind_name(entry->finding->kind));
    if (locations->len > 0)
        rb_page_add(page, RB_PLAIN, " at %s", places);
    if (entry->finding->kind != RB_DATA_RACE || entry->finding->locking != NULL)
        rb_page_add(page, RB_PLAIN, " (%s)",
                    entry->finding->locking != NULL ? entry->finding->locking : message);
    for (guint i = 0; rb_entry_has_needs(entry) && i < entry->finding->needs->len; i++) {
        const char *need = rb_need_text(&g_array_index(entry->finding->needs, struct rb_need, i));
        rb_page_add(page, RB_NOTABLE, "%s %.*s", i == 0 ? ", which needs" : " and",
                    (int)strcspn(need, ":"), need);
    }
    unsigned others = rb_report_finding_count(report) - 1;
    if (others > 0)
        rb_page_add(page, RB_PLAIN, ", and %u more finding%s", others, rb_plural(others));
    if (report->fails_without_interleaving)
        rb_page_add(page, RB_NOTABLE, "; it fails with no interleaving");
    g_autofree char *trace = entry->trace != NULL ? rb_quote_word(entry->trace) : NULL;
    if (entry->caveat == NULL)
        rb_page_add(page, RB_PLAIN, ". Replay: racebench replay %s", trace);
    else
        rb_page_add(page, RB_PLAIN, ". Not replayable: %s", entry->caveat);
}

static bool was_never_reached(const struct rb_report *report) {
    return rb_test_status(report) == RB_TEST_ERROR && report->ending != RB_ENDING_ERROR &&
           report->schedules == 0;
}

static void write_test(struct rb_page *page, const struct rb_report *report,
                       enum rb_test_status status) {
    if (status == RB_TEST_FAILED) {
        if (page->shows_all)
            rb_write_findings(page, report, RB_ALL_KINDS);
        rb_page_add(page, RB_BAD, "FAILED");
        rb_page_add(page, RB_STRONG, " %s: ", report->test);
        write_failure(page, report);
        rb_page_newline(page);
    } else if (status == RB_TEST_ERROR && !was_never_reached(report)) {
        g_autofree char *trouble = rb_test_trouble(report);
        rb_page_add(page, RB_NOTABLE, "error ");
        rb_page_line(page, RB_PLAIN, " %s: %s", report->test, trouble);
    } else if (status == RB_TEST_PASSED && report->cut > 0) {
        rb_page_add(page, RB_NOTABLE, "cut   ");
        rb_page_line(page, RB_PLAIN,
                     " %s: %" PRIu64 " of %" PRIu64 " schedules were still at work at a bound",
                     report->test, report->cut, report->schedules);
    }
}

/* One text that several tests have in their notes. */
struct shared_note {
    const char *first_test;
    unsigned tests;
    char text[];
};

struct tally {
    GPtrArray *notes;
    GHashTable *by_text;
};

static void count_note(struct tally *tally, const char *text, const char *test) {
    struct shared_note *note = g_hash_table_lookup(tally->by_text, text);
    if (note == NULL) {
        note = g_malloc0(sizeof *note + strlen(text) + 1);
        note->first_test = test;
        memcpy(note->text, text, strlen(text) + 1);
        g_ptr_array_add(tally->notes, note);
        g_hash_table_insert(tally->by_text, note->text, note);
    }
    note->tests++;
}

static int commonest_first(const void *left, const void *right) {
    const struct shared_note *const *a = left, *const *b = right;
    return (int)(*b)->tests - (int)(*a)->tests;
}

/* The warnings, or else the kinds of assumption, each once. */
static GPtrArray *shared_notes(const struct rb_suite_report *suite, bool warnings) {
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    struct tally tally = {g_ptr_array_new_with_free_func(g_free), by_text};
    for (guint i = 0; i < suite->tests->len; i++) {
        const struct rb_report *report = suite->tests->pdata[i];
        g_autoptr(GPtrArray) kinds = rb_notes_assumed_kinds(&report->notes);
        const GPtrArray *texts = warnings ? report->notes.warnings : kinds;
        for (guint j = 0; j < texts->len && rb_test_status(report) <= RB_TEST_FAILED; j++)
            count_note(&tally, texts->pdata[j], report->test);
    }
    g_ptr_array_sort(tally.notes, commonest_first);
    return tally.notes;
}

static void write_notes(struct rb_page *page, const struct rb_suite_report *suite) {
    g_autoptr(GPtrArray) warnings = shared_notes(suite, true);
    for (guint i = 0; i < MIN(warnings->len, MOST_WARNINGS); i++) {
        const struct shared_note *warning = warnings->pdata[i];
        rb_page_add(page, RB_NOTABLE, "warning:");
        rb_page_add(page, RB_PLAIN, " %s (%s", warning->text, warning->first_test);
        if (warning->tests > 1)
            rb_page_add(page, RB_PLAIN, " and %u more", warning->tests - 1);
        rb_page_line(page, RB_PLAIN, ")");
    }
    if (warnings->len > MOST_WARNINGS)
        rb_page_line(page, RB_PLAIN, "--json has %u more.", warnings->len - MOST_WARNINGS);
    g_autoptr(GPtrArray) assumed = shared_notes(suite, false);
    for (guint i = 0; i < assumed->len; i++) {
        const struct shared_note *kind = assumed->pdata[i];
        rb_page_add(page, RB_PLAIN, "%s %s in %u test%s", i == 0 ? "Assumed:" : ",", kind->text,
                    kind->tests, rb_plural(kind->tests));
    }
    if (assumed->len > 0)
        rb_page_line(page, RB_PLAIN, "; --json says what each means.");
}

static void write_endings(struct rb_page *page, const struct rb_suite_report *suite) {
    unsigned unreached = 0;
    for (guint i = 0; i < suite->tests->len; i++)
        unreached += was_never_reached(suite->tests->pdata[i]);
    if (unreached > 0)
        rb_page_line(page, RB_NOTABLE, "%u test%s not reached; add --resume to go on.", unreached,
                     unreached == 1 ? " was" : "s were");
}

static void write_totals(struct rb_page *page, const struct rb_suite_report *suite) {
    static const enum rb_style styles[RB_TEST_STATUS_COUNT] = {
        [RB_TEST_PASSED] = RB_GOOD, [RB_TEST_FAILED] = RB_BAD, [RB_TEST_ERROR] = RB_NOTABLE};
    struct rb_suite_totals totals = rb_suite_totals(suite);
    rb_page_add(page, RB_PLAIN, "%u test%s", suite->tests->len, rb_plural(suite->tests->len));
    if (suite->shards > 0)
        rb_page_add(page, RB_PLAIN, " of shard %u/%u", suite->shard, suite->shards);
    const char *separator = ": ";
    for (enum rb_test_status status = 0; status < RB_TEST_STATUS_COUNT; status++) {
        unsigned count = totals.tests[status];
        if (count == 0)
            continue;
        rb_page_add(page, RB_PLAIN, "%s", separator);
        rb_page_add(page, styles[status], "%u %s%s", count, rb_test_status_name(status),
                    status == RB_TEST_ERROR ? rb_plural(count) : "");
        separator = ", ";
    }
    rb_page_line(page, RB_PLAIN, " (%" PRIu64 " schedule%s, %.1f s)", totals.schedules,
                 rb_plural(totals.schedules), suite->seconds);
}

void rb_write_suite(struct rb_page *page, const struct rb_suite_report *suite) {
    /* The failures come last, where a long log is read first. */
    static const enum rb_test_status order[] = {RB_TEST_PASSED, RB_TEST_ERROR, RB_TEST_FAILED};
    write_notes(page, suite);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        for (guint j = 0; j < suite->tests->len; j++)
            if (rb_test_status(suite->tests->pdata[j]) == order[i])
                write_test(page, suite->tests->pdata[j], order[i]);
    write_endings(page, suite);
    write_totals(page, suite);
}
