#include "tools/report/text.h"

#include "replay/base/text.h"

#include <inttypes.h>
#include <string.h>

void rb_write_warnings(struct rb_page *page, const GPtrArray *warnings) {
    for (guint i = 0; i < warnings->len; i++) {
        rb_page_add(page, RB_NOTABLE, "warning:");
        rb_page_line(page, RB_PLAIN, " %s", (const char *)warnings->pdata[i]);
    }
}

/* Warnings, and what was ignored or suppressed. */
static void write_notes(struct rb_page *page, const struct rb_report *report) {
    rb_write_warnings(page, report->notes.warnings);
    for (guint i = 0; i < report->entries->len; i++) {
        const struct rb_entry *entry = report->entries->pdata[i];
        if (entry->verdict != RB_REPORTED)
            rb_page_line(page, RB_PLAIN, "%s %s in %" PRIu64 " schedule%s.",
                         entry->verdict == RB_IGNORED ? "Ignored" : "Suppressed", entry->identity,
                         entry->count, rb_plural(entry->count));
    }
}

static void write_coverage(struct rb_page *page, const struct rb_report *report) {
    struct rb_coverage seen;
    if (!rb_report_coverage(report, &seen))
        return;
    rb_page_add(page, RB_PLAIN,
                "Coverage: %s%" PRIu64 " distinct order%s and %" PRIu64 " conflicting pair%s",
                seen.exact ? "" : "about ", seen.orders, rb_plural(seen.orders), seen.pairs,
                rb_plural(seen.pairs));
    if (report->complete)
        rb_page_line(page, RB_PLAIN, ".");
    else if (seen.late_orders + seen.late_pairs == 0)
        rb_page_line(page, RB_PLAIN, "; none was new in the last tenth of the run.");
    else
        rb_page_line(page, RB_PLAIN,
                     "; %" PRIu64 " and %" PRIu64 " were new in the last tenth of the run.",
                     seen.late_orders, seen.late_pairs);
}

static void write_ending(struct rb_page *page, const struct rb_report *report) {
    static const char *const reasons[RB_ENDING_COUNT] = {
        [RB_ENDING_FAIL_FAST] = "Stopped at the first failing seed.",
        [RB_ENDING_TIMEOUTS] = "Gave up after three timeouts; see --timeout and --max-events.",
        [RB_ENDING_TIME] = "Stopped by --time; add --resume to go on.",
        [RB_ENDING_INTERRUPTED] = "Interrupted; add --resume to go on.",
        [RB_ENDING_ERROR] = "Stopped by an error.",
    };
    if (report->complete) {
        rb_page_add(page, RB_PLAIN, "Complete: no schedule is left with ");
        if (report->preemptions == UINT32_MAX)
            rb_page_add(page, RB_PLAIN, "any number of preemptions");
        else
            rb_page_add(page, RB_PLAIN, "at most %u preemption%s", report->preemptions,
                        rb_plural(report->preemptions));
        rb_page_line(page, RB_PLAIN, " and at most %u spurious event%s.", report->surprises,
                     rb_plural(report->surprises));
    } else if (reasons[report->ending] != NULL) {
        rb_page_line(page, RB_NOTABLE, "%s", reasons[report->ending]);
    } else if (rb_report_is_exhaustive(report)) {
        rb_page_line(page, RB_NOTABLE,
                     "Not complete: schedules are left; raise --seeds or lower --preemptions.");
    }
}

/* Those that have been given as warnings are not said again. */
static void write_assumptions(struct rb_page *page, const struct rb_notes *notes) {
    for (guint i = 0; i < notes->assumptions->len; i++) {
        const char *text = rb_assumption_text(notes->assumptions->pdata[i]);
        if (!g_ptr_array_find_with_equal_func(notes->warnings, text, g_str_equal, NULL))
            rb_page_line(page, RB_PLAIN, "Assumed: %s.", text);
    }
}

static void write_totals(struct rb_page *page, const struct rb_report *report) {
    unsigned findings = rb_report_finding_count(report);
    g_autofree char *title = rb_report_title(report);
    rb_page_add(page, RB_PLAIN, "%s", title);
    if (report->shards > 0)
        rb_page_add(page, RB_PLAIN, ", shard %u/%u", report->shard, report->shards);
    rb_page_add(page, RB_PLAIN, ": ");
    if (findings > 0)
        rb_page_add(page, RB_BAD, "%u finding%s in %" PRIu64 " of", findings, rb_plural(findings),
                    report->failing);
    else
        rb_page_add(page, rb_report_status(report, NULL) == RB_STATUS_CLEAN ? RB_GOOD : RB_NOTABLE,
                    "nothing found in");
    rb_page_add(page, RB_PLAIN, " %" PRIu64 " schedule%s (%s, %" PRIu64 " events, %.2f s",
                report->schedules, rb_plural(report->schedules), report->scheduler, report->events,
                report->seconds);
    if (rb_report_is_controlled(report))
        rb_page_add(page, RB_PLAIN, ", digest %016" PRIx64, report->digest);
    rb_page_line(page, RB_PLAIN, ")");
}

void rb_write_report(struct rb_page *page, const struct rb_report *report) {
    rb_write_findings(page, report, RB_ALL_KINDS);
    write_notes(page, report);
    write_coverage(page, report);
    if (report->cut > 0)
        rb_page_line(page, RB_NOTABLE,
                     "%" PRIu64 " schedule%s cut short, with no verdict but on races.", report->cut,
                     report->cut == 1 ? " was" : "s were");
    write_ending(page, report);
    write_assumptions(page, &report->notes);
    write_totals(page, report);
}
