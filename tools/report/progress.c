#include "tools/report/progress.h"

#include "replay/base/text.h"
#include "tools/report/page.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { INTERVAL_US = 100 * 1000 };

static gint64 last_attempt;
static bool on_screen;

static bool is_due(void) {
    gint64 now = g_get_monotonic_time();
    if (now - last_attempt < INTERVAL_US)
        return false;
    last_attempt = now;
    return rb_is_terminal(STDERR_FILENO);
}

/* Frees `line`. Wrapping is off meanwhile: a carriage return cannot take back a line that has
 * wrapped. */
static void show(char *line) {
    g_autofree char *printable = rb_printable(line);
    (void)fprintf(stderr, "\r\033[?7l%s\033[K\033[?7h", printable);
    on_screen = true;
    g_free(line);
}

void rb_progress_show(const struct rb_report *report, uint64_t total) {
    if (!is_due())
        return;
    g_autofree char *title = rb_report_title(report);
    g_autofree char *of_total = total > 0 ? g_strdup_printf(" of %" PRIu64, total) : g_strdup("");
    double rate = report->seconds > 0 ? (double)report->schedules / report->seconds : 0;
    show(g_strdup_printf("%s: %" PRIu64 "%s schedules, %" PRIu64 " failing, %.0f a second", title,
                         report->schedules, of_total, report->failing, rate));
}

void rb_progress_show_suite(const struct rb_suite_report *suite, const char *current) {
    if (!is_due())
        return;
    struct rb_suite_totals totals = rb_suite_totals(suite);
    show(g_strdup_printf("%u of %u tests have a verdict, %u failed, %" PRIu64 " schedules: %s",
                         suite->tests->len - totals.tests[RB_TEST_ERROR], suite->tests->len,
                         totals.tests[RB_TEST_FAILED], totals.schedules, current));
}

void rb_progress_clear(void) {
    if (on_screen)
        (void)fputs("\r\033[K", stderr);
    on_screen = false;
}
