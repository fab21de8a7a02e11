#include "replay/base/text.h"
#include "tools/report/groups.h"
#include "tools/report/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    OUTPUT_LINES = 20,
    FULL_FINDINGS = 10, /* of each kind; the rest get a line each */
    MOST_NAMED = 6      /* of what else a group holds */
};

static const struct rb_frame *frame_at(const GPtrArray *stack, guint index) {
    return stack->pdata[index];
}

/* Of a stretch of frames that are not the user's, only the outermost is shown: the call that the
 * user made. One that nothing of the user's calls, such as a thread's start, is left out. */
static void write_stack(struct rb_page *page, const GPtrArray *stack) {
    bool folds = stack->len > 0 && rb_stack_location(stack)->user;
    for (guint i = 0, folded = 0; i < stack->len; i++) {
        const struct rb_frame *frame = frame_at(stack, i);
        if (folds && !frame->user && (i + 1 == stack->len || !frame_at(stack, i + 1)->user)) {
            folded++;
            continue;
        }
        g_autofree char *place = rb_frame_place(frame);
        const char *slash = frame->user ? NULL : strrchr(place, '/');
        rb_page_add(page, frame->user ? RB_PLAIN : RB_FAINT, "    #%u %s %s", i,
                    rb_short_function(frame->function), slash != NULL ? slash + 1 : place);
        if (folded > 0)
            rb_page_add(page, RB_FAINT, " (and %u frame%s within)", folded, rb_plural(folded));
        rb_page_newline(page);
        folded = 0;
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

char *rb_describe_party(const struct rb_finding_party *party) {
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s", party->thread_name, party->role);
    if (party->call != NULL)
        g_string_append_printf(text, ", in %s", party->call);
    if (party->variable != NULL || party->expression != NULL)
        g_string_append_printf(text, " (%s)",
                               party->variable != NULL ? party->variable : party->expression);
    g_autofree char *locks = party->locks != NULL ? rb_texts_join(party->locks, " and ") : NULL;
    if (locks != NULL)
        g_string_append_printf(text, ", holding %s", *locks != '\0' ? locks : "no lock");
    return g_string_free(text, FALSE);
}

void rb_write_message(struct rb_page *page, const struct rb_finding *finding) {
    rb_page_add(page, RB_BAD, "%s:", rb_kind_name(finding->kind));
    g_auto(GStrv) lines = g_strsplit(finding->message, "\n", -1);
    rb_page_line(page, RB_STRONG, " %s", lines[0] != NULL ? lines[0] : "");
    for (size_t i = 1; lines[0] != NULL && lines[i] != NULL; i++)
        rb_page_line(page, RB_PLAIN, "  %s", lines[i]);
}

static void write_headline(struct rb_page *page, const struct rb_finding *finding) {
    rb_write_message(page, finding);
    if (finding->object != NULL)
        rb_page_line(page, RB_PLAIN, "  Memory: %s", finding->object);
    if (finding->locking != NULL)
        rb_page_line(page, RB_NOTABLE, "  Locks: %s.", finding->locking);
    for (guint i = 0; finding->needs != NULL && i < finding->needs->len; i++)
        rb_page_line(page, RB_NOTABLE, "  It needs %s.",
                     rb_need_text(&g_array_index(finding->needs, struct rb_need, i)));
}

void rb_write_finding(struct rb_page *page, const struct rb_finding *finding) {
    write_headline(page, finding);
    const GPtrArray *above = NULL;
    for (guint i = 0; i < finding->parties->len; i++) {
        const struct rb_finding_party *party = finding->parties->pdata[i];
        g_autofree char *words = rb_describe_party(party);
        rb_page_line(page, party->culprit ? RB_STRONG : RB_PLAIN, "  %s", words);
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

/* ---- Groups ---- */

/* What a race is on, without the words about what holds it; for other findings, their place. */
static void add_subject(GPtrArray *subjects, const struct rb_finding *finding) {
    if (finding->kind == RB_DATA_RACE && finding->object != NULL) {
        g_auto(GStrv) parts = g_regex_split_simple(", (in|a|which) ", finding->object, 0, 0);
        if (parts[0] != NULL && !g_str_has_prefix(parts[0], "byte "))
            rb_texts_insert(subjects, parts[0]);
        return;
    }
    g_autoptr(GPtrArray) locations = rb_finding_locations(finding);
    rb_texts_insert_all(subjects, locations);
}

static void append_kind(GString *text, const GPtrArray *group, enum rb_kind kind) {
    g_autoptr(GPtrArray) subjects = rb_texts_new();
    unsigned count = 0;
    for (guint i = 1; i < group->len; i++) {
        if (rb_group_entry(group, i)->finding->kind == kind) {
            add_subject(subjects, rb_group_entry(group, i)->finding);
            count++;
        }
    }
    if (count == 0)
        return;
    g_string_append_printf(text, "%s%u %s", text->len > 0 ? "; " : "", count, rb_kind_name(kind));
    guint most = kind == RB_DATA_RACE ? MOST_NAMED : 2;
    for (guint i = 0; i < MIN(subjects->len, most); i++)
        g_string_append_printf(text, "%s %s",
                               i > 0                  ? ","
                               : kind == RB_DATA_RACE ? " on"
                                                      : " at",
                               (const char *)subjects->pdata[i]);
    if (subjects->len > most)
        g_string_append(text, ", ...");
}

char *rb_describe_rest_of_group(const GPtrArray *group) {
    GString *text = g_string_new(NULL);
    for (enum rb_kind kind = RB_DATA_RACE + 1; kind < RB_KIND_COUNT; kind++)
        append_kind(text, group, kind);
    append_kind(text, group, RB_DATA_RACE);
    return g_string_free(text, text->len == 0);
}

static void write_group(struct rb_page *page, const struct rb_report *report,
                        const GPtrArray *group, const char *output_above) {
    const struct rb_entry *entry = rb_group_entry(group, 0);
    rb_write_finding(page, entry->finding);
    if (g_strcmp0(entry->output, output_above) != 0)
        rb_write_output(page, entry->output);
    if (report->schedules > 1)
        rb_page_line(page, RB_PLAIN,
                     "  Seen in %" PRIu64 " of %" PRIu64 " schedules, first at seed %" PRIu64 ".",
                     entry->count, report->schedules, entry->first_seed);
    g_autofree char *rest = rb_describe_rest_of_group(group);
    if (rest != NULL)
        rb_page_line(page, RB_PLAIN, "  With the same cause: %s. --all prints them.", rest);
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
    g_autoptr(GPtrArray) groups =
        rb_report_groups(report, page->shows_all || kinds != RB_ALL_KINDS);
    unsigned written[RB_KIND_COUNT] = {0};
    g_autoptr(GPtrArray) brief = g_ptr_array_new();
    const char *output_above = NULL;
    for (guint i = 0; i < groups->len; i++) {
        const struct rb_entry *entry = rb_group_entry(groups->pdata[i], 0);
        if (!(kinds & RB_KIND_BIT(entry->finding->kind)))
            continue;
        if (written[entry->finding->kind]++ >= FULL_FINDINGS && !page->shows_all) {
            g_ptr_array_add(brief, (void *)entry);
        } else {
            write_group(page, report, groups->pdata[i], output_above);
            output_above = entry->output;
        }
    }
    for (guint i = 0; i < brief->len; i++)
        write_brief_entry(page, brief->pdata[i]);
    if (brief->len > 0) {
        rb_page_line(page, RB_PLAIN, "--all or --json gives those in full.");
        rb_page_newline(page);
    }
}
