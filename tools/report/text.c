#include "tools/report/text.h"

#include "replay/base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    OUTPUT_LINES = 20,
    FULL_FINDINGS = 10 /* of each kind; the rest get a line each */
};

static void write_stack(struct rb_page *page, const GPtrArray *stack) {
    for (guint i = 0; i < stack->len; i++) {
        const struct rb_frame *frame = stack->pdata[i];
        g_autofree char *place = rb_frame_place(frame);
        rb_page_line(page, frame->user ? RB_PLAIN : RB_FAINT, "    #%u %s %s", i,
                     frame->function != NULL ? frame->function : "??", place);
    }
}

static bool is_same_stack(const GPtrArray *stack, const GPtrArray *other) {
    for (guint i = 0; i < MIN(stack->len, other->len); i++) {
        const struct rb_frame *a = stack->pdata[i];
        const struct rb_frame *b = other->pdata[i];
        if (a->module != b->module || a->offset != b->offset)
            return false;
    }
    return stack->len == other->len;
}

/* The threads of a pool are made, and wait, in one place. Once is enough for its callers. */
static void write_party_stack(struct rb_page *page, const GPtrArray *stack,
                              const GPtrArray *above) {
    if (stack->len > 2 && above != NULL && is_same_stack(stack, above))
        rb_page_line(page, RB_FAINT, "    (the same stack)");
    else
        write_stack(page, stack);
}

void rb_write_finding(struct rb_page *page, const struct rb_finding *finding) {
    rb_page_add(page, RB_BAD, "%s:", rb_kind_name(finding->kind));
    g_auto(GStrv) lines = g_strsplit(finding->message, "\n", -1);
    rb_page_line(page, RB_STRONG, " %s", lines[0] != NULL ? lines[0] : "");
    for (size_t i = 1; lines[0] != NULL && lines[i] != NULL; i++)
        rb_page_line(page, RB_PLAIN, "  %s", lines[i]);
    if (finding->object != NULL)
        rb_page_line(page, RB_PLAIN, "  Memory: %s", finding->object);
    const GPtrArray *above = NULL;
    for (guint i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        rb_page_add(page, party->culprit ? RB_STRONG : RB_PLAIN, "  %s %s", party->thread_name,
                    party->role);
        if (party->call != NULL)
            rb_page_add(page, RB_PLAIN, ", in %s", party->call);
        if (party->variable != NULL)
            rb_page_add(page, RB_PLAIN, " (%s)", party->variable);
        rb_page_newline(page);
        write_party_stack(page, party->stack, above);
        above = party->stack;
    }
}

void rb_write_output(struct rb_page *page, const char *output) {
    g_autofree char *text = g_strchomp(g_strdup(output != NULL ? output : ""));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    guint count = g_strv_length(lines);
    if (count > OUTPUT_LINES)
        rb_page_line(page, RB_PLAIN,
                     "  The last %d lines that the schedule printed:", OUTPUT_LINES);
    else if (count > 0)
        rb_page_line(page, RB_PLAIN, "  The schedule printed:");
    for (guint i = count - MIN(count, OUTPUT_LINES); i < count; i++)
        rb_page_line(page, RB_PLAIN, "    | %s", g_strchomp(lines[i]));
}

static void write_entry(struct rb_page *page, const struct rb_report *report,
                        const struct rb_entry *entry, const char *output_above) {
    rb_write_finding(page, entry->finding);
    if (g_strcmp0(entry->output, output_above) != 0)
        rb_write_output(page, entry->output);
    if (report->schedules > 1)
        rb_page_line(page, RB_PLAIN,
                     "  Seen in %" PRIu64 " of %" PRIu64 " schedules, first at seed %" PRIu64 ".",
                     entry->count, report->schedules, entry->first_seed);
    if (entry->caveat != NULL)
        rb_page_line(page, RB_NOTABLE, "  Not replayable: %s.", entry->caveat);
    if (entry->trace != NULL && !rb_report_is_replay(report)) {
        g_autofree char *path = rb_quote_word(entry->trace);
        rb_page_line(page, RB_PLAIN, "  %s %s",
                     entry->caveat == NULL ? "Replay: racebench replay" : "Trace:", path);
    }
    rb_page_newline(page);
}

static void write_brief_entry(struct rb_page *page, const struct rb_entry *entry) {
    g_autoptr(GPtrArray) locations = rb_finding_locations(entry->finding);
    g_autofree char *places = rb_texts_join(locations, " and ");
    rb_page_add(page, RB_BAD, "%s:", rb_kind_name(entry->finding->kind));
    rb_page_line(page, RB_PLAIN, " %s, in %" PRIu64 " schedule%s from seed %" PRIu64,
                 locations->len > 0 ? places : entry->finding->message, entry->count,
                 rb_plural(entry->count), entry->first_seed);
}

void rb_write_findings(struct rb_page *page, const struct rb_report *report, uint32_t kinds) {
    unsigned written[RB_KIND_COUNT] = {0};
    g_autoptr(GPtrArray) brief = g_ptr_array_new();
    const char *output_above = NULL;
    for (guint i = 0; i < report->entries->len; i++) {
        struct rb_entry *entry = report->entries->pdata[i];
        if (entry->verdict != RB_REPORTED || !(kinds & RB_KIND_BIT(entry->finding->kind)))
            continue;
        if (written[entry->finding->kind]++ >= FULL_FINDINGS) {
            g_ptr_array_add(brief, entry);
        } else {
            write_entry(page, report, entry, output_above);
            output_above = entry->output;
        }
    }
    for (guint i = 0; i < brief->len; i++)
        write_brief_entry(page, brief->pdata[i]);
    if (brief->len > 0) {
        rb_page_line(page, RB_PLAIN, "--json gives those in full.");
        rb_page_newline(page);
    }
}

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
