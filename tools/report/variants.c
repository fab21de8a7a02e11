/* The table that `racebench scenario` prints for several variants. */
#include "tools/report/text.h"

#include "replay/base/text.h"

#include <inttypes.h>
#include <string.h>

enum { SCENARIO, VARIANT, SCHEDULES, FOUND, VERDICT, COLUMNS };

struct row {
    char *cells[COLUMNS];
    enum rb_style style; /* of the verdict */
};

char *rb_describe_miss(const struct rb_report *report) {
    uint32_t stray = rb_report_stray_kinds(report);
    uint32_t missing = rb_report_missing_kinds(report);
    g_autofree char *stray_names = rb_kinds_text(stray);
    g_autofree char *missing_names = rb_kinds_text(missing);
    if (stray != 0 && missing != 0)
        return g_strdup_printf("unexpected %s; no %s", stray_names, missing_names);
    return stray != 0 ? g_strconcat("unexpected ", stray_names, NULL)
                      : g_strconcat("no ", missing_names, NULL);
}

static char *describe_found(const struct rb_report *report) {
    GString *found = g_string_new(report->failing == 0 ? "nothing" : NULL);
    for (unsigned kind = 0; kind < RB_KIND_COUNT; kind++)
        if (report->by_kind[kind] > 0)
            g_string_append_printf(found, "%s%s in %" PRIu64, found->len > 0 ? ", " : "",
                                   rb_kind_name(kind), report->by_kind[kind]);
    return g_string_free(found, FALSE);
}

static struct row make_row(const struct rb_report *report) {
    enum rb_status status = rb_report_status(report, NULL);
    g_autofree char *miss = rb_describe_miss(report);
    return (struct row){
        .cells = {g_strdup(report->program->scenario), g_strdup(report->program->variant),
                  g_strdup_printf("%" PRIu64, report->schedules), describe_found(report),
                  status == RB_STATUS_CLEAN   ? g_strdup("as expected")
                  : status == RB_STATUS_FOUND ? g_strconcat("MISSED: ", miss, NULL)
                                              : g_strdup("UNFINISHED")},
        .style = status == RB_STATUS_CLEAN ? RB_GOOD : RB_BAD};
}

static void write_row(struct rb_page *page, const char *const *cells, const int *widths,
                      enum rb_style style, enum rb_style verdict_style) {
    for (int column = 0; column < VERDICT; column++)
        rb_page_add(page, style, "%*s  ", column == SCHEDULES ? widths[column] : -widths[column],
                    cells[column]);
    rb_page_line(page, verdict_style, "%s", cells[VERDICT]);
}

static void write_table(struct rb_page *page, const GPtrArray *reports) {
    static const char *const titles[] = {"scenario", "variant", "schedules", "found", "verdict"};
    g_autofree struct row *rows = g_new(struct row, reports->len);
    int widths[COLUMNS];
    for (int column = 0; column < COLUMNS; column++)
        widths[column] = (int)strlen(titles[column]);
    for (guint i = 0; i < reports->len; i++) {
        rows[i] = make_row(reports->pdata[i]);
        for (int column = 0; column < COLUMNS; column++)
            widths[column] = MAX(widths[column], (int)strlen(rows[i].cells[column]));
    }
    write_row(page, titles, widths, RB_STRONG, RB_STRONG);
    for (guint i = 0; i < reports->len; i++) {
        write_row(page, (const char *const *)rows[i].cells, widths, RB_PLAIN, rows[i].style);
        for (int column = 0; column < COLUMNS; column++)
            g_free(rows[i].cells[column]);
    }
}

/* The first finding that shows damage, or else the first race. */
static const struct rb_entry *most_telling(const struct rb_report *report) {
    const struct rb_entry *best = NULL;
    for (guint i = 0; i < report->entries->len; i++) {
        const struct rb_entry *entry = report->entries->pdata[i];
        if (entry->trace != NULL && entry->caveat == NULL &&
            (best == NULL ||
             (best->finding->kind == RB_DATA_RACE && entry->finding->kind != RB_DATA_RACE)))
            best = entry;
    }
    return best;
}

static void write_replays(struct rb_page *page, const GPtrArray *reports) {
    bool any = false;
    for (guint i = 0; i < reports->len; i++) {
        const struct rb_entry *entry = most_telling(reports->pdata[i]);
        if (entry == NULL)
            continue;
        if (!any) {
            rb_page_newline(page);
            rb_page_line(page, RB_PLAIN,
                         "Add --variant for every finding with its stacks, or replay one:");
        }
        any = true;
        g_autofree char *path = rb_quote_word(entry->trace);
        rb_page_line(page, RB_PLAIN, "  racebench replay %s", path);
    }
}

void rb_write_variants(struct rb_page *page, const GPtrArray *reports) {
    g_autoptr(GPtrArray) warnings = rb_texts_new();
    for (guint i = 0; i < reports->len; i++) {
        const struct rb_report *report = reports->pdata[i];
        rb_texts_insert_all(warnings, report->notes.warnings);
        if (rb_report_stray_kinds(report) == 0)
            continue;
        g_autofree char *title = rb_report_title(report);
        rb_page_line(page, RB_STRONG, "Not expected of %s:", title);
        rb_write_findings(page, report, rb_report_stray_kinds(report));
    }
    rb_write_warnings(page, warnings);
    write_table(page, reports);
    write_replays(page, reports);
}
