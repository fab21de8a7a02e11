#include "tools/report/junit.h"

#include "replay/base/text.h"
#include "tools/report/suite.h"
#include "tools/report/text.h"

static char *describe_failure(const struct rb_report *report) {
    if (report->judged)
        return rb_describe_miss(report);
    for (guint i = 0; i < report->entries->len; i++) {
        const struct rb_finding *finding =
            ((const struct rb_entry *)report->entries->pdata[i])->finding;
        if (finding != NULL)
            return g_strconcat(rb_kind_name(finding->kind), ": ", finding->message, NULL);
    }
    return g_strdup("");
}

/* A page holds only characters that XML allows, and so does what rb_printable returns. */
static void add_case(GString *xml, const struct rb_report *report, enum rb_test_status status,
                     const char *cause) {
    g_autoptr(GString) text = g_string_new(NULL);
    rb_write_report(&(struct rb_page){.text = text}, report);
    g_autofree char *title = rb_report_title(report);
    g_autofree char *name = rb_printable(title);
    g_autofree char *message = rb_printable(cause);
    g_autofree char *kinds = rb_kinds_text(rb_report_kinds(report));

    g_autofree char *body = NULL;
    if (status == RB_TEST_PASSED)
        body = g_markup_printf_escaped("<system-out>%s</system-out>", text->str);
    else if (status == RB_TEST_FAILED)
        body = g_markup_printf_escaped("<failure type=\"%s\" message=\"%s\">%s</failure>", kinds,
                                       message, text->str);
    else if (status == RB_TEST_ERROR)
        body = g_markup_printf_escaped("<error type=\"unable\" message=\"%s\">%s</error>", message,
                                       text->str);
    else
        body = g_markup_printf_escaped("<skipped message=\"%s\"/>", message);
    g_autofree char *opening = g_markup_printf_escaped(
        "<testcase classname=\"racebench\" name=\"%s\" time=\"%.3f\">", name, report->seconds);
    g_string_append_printf(xml, "    %s\n      %s\n    </testcase>\n", opening, body);
}

/* Sets `cause` to the reason for the status, which the caller frees. */
static enum rb_test_status judge(const struct rb_report *report, char **cause) {
    if (report->test != NULL) {
        enum rb_test_status status = rb_test_status(report);
        *cause = status == RB_TEST_ERROR             ? rb_test_trouble(report)
                 : status == RB_TEST_SKIPPED         ? g_strdup(report->skipped)
                 : status == RB_TEST_SINGLE_THREADED ? g_strdup("it starts no second thread")
                                                     : describe_failure(report);
        return status;
    }
    g_autoptr(GError) error = NULL;
    enum rb_status status = rb_report_status(report, &error);
    *cause = error != NULL ? g_strdup(error->message) : describe_failure(report);
    return status == RB_STATUS_CLEAN   ? RB_TEST_PASSED
           : status == RB_STATUS_FOUND ? RB_TEST_FAILED
                                       : RB_TEST_ERROR;
}

char *rb_reports_to_junit(const GPtrArray *reports) {
    g_autoptr(GString) cases = g_string_new(NULL);
    unsigned counts[RB_TEST_STATUS_COUNT] = {0};
    double seconds = 0;
    for (guint i = 0; i < reports->len; i++) {
        const struct rb_report *report = reports->pdata[i];
        g_autofree char *cause = NULL;
        enum rb_test_status status = judge(report, &cause);
        counts[status]++;
        seconds += report->seconds;
        add_case(cases, report, status, cause);
    }
    g_autofree char *totals = g_strdup_printf(
        "name=\"racebench\" tests=\"%u\" failures=\"%u\" errors=\"%u\" time=\"%.3f\"", reports->len,
        counts[RB_TEST_FAILED], counts[RB_TEST_ERROR], seconds);
    return g_strdup_printf(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<testsuites %s>\n  <testsuite %s skipped=\"%u\">\n%s  </testsuite>\n</testsuites>\n",
        totals, totals, counts[RB_TEST_SKIPPED] + counts[RB_TEST_SINGLE_THREADED], cases->str);
}
