#include "tools/report/progress.h"

#include "replay/base/text.h"
#include "tools/report/page.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { INTERVAL_US = 100 * 1000 };

static gint64 last_attempt;
static bool on_screen;

void rb_progress_show(const struct rb_report *report, uint64_t total) {
    gint64 now = g_get_monotonic_time();
    if (now - last_attempt < INTERVAL_US)
        return;
    last_attempt = now;
    if (!rb_is_terminal(STDERR_FILENO))
        return;
    g_autofree char *title = rb_report_title(report);
    g_autofree char *name = rb_printable(title);
    g_autofree char *of_total = total > 0 ? g_strdup_printf(" of %" PRIu64, total) : g_strdup("");
    double rate = report->seconds > 0 ? (double)report->schedules / report->seconds : 0;
    /* Wrapping is off meanwhile: a carriage return cannot take back a line that has wrapped. */
    (void)fprintf(stderr,
                  "\r\033[?7l%s: %" PRIu64 "%s schedules, %" PRIu64
                  " failing, %.0f a second\033[K\033[?7h",
                  name, report->schedules, of_total, report->failing, rate);
    on_screen = true;
}

void rb_progress_clear(void) {
    if (on_screen)
        (void)fputs("\r\033[K", stderr);
    on_screen = false;
}
