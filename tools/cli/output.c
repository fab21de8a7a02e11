#include "tools/cli/output.h"

#include "replay/base/file.h"
#include "tools/cli/options.h"
#include "tools/report/json.h"
#include "tools/report/junit.h"
#include "tools/report/sarif.h"
#include "tools/report/text.h"

#include <string.h>

enum { JSON = 0x200, JUNIT, SARIF, ALL };

static const struct argp_option table[] = {
    {.doc = "The report:", .group = 5},
    {"json", JSON, NULL, 0, "print it as JSON, and nothing else", 5},
    {"junit", JUNIT, "FILE", 0, "also write it there as JUnit XML", 5},
    {"sarif", SARIF, "FILE", 0, "also write its findings there as SARIF", 5},
    {"all", ALL, NULL, 0, "print every finding, and not only the best of each cause", 5},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state) {
    struct rb_output_options *options = state->input;
    GError *error = NULL;
    switch (key) {
    case JSON:
        options->json = true;
        return 0;
    case ALL:
        options->all = true;
        return 0;
    case JUNIT:
    case SARIF:
        if (!rb_check_writable_file(text, key == JUNIT ? "--junit" : "--sarif", &error))
            rb_usage_error("%s", error->message);
        *(key == JUNIT ? &options->junit : &options->sarif) = text;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp rb_output_argp = {.options = table, .parser = parse};

static json_t *to_json(const struct rb_report *report) {
    return rb_report_to_json(report, report->shards > 0);
}

static void print_json(const GPtrArray *reports) {
    const struct rb_report *first = reports->pdata[0];
    g_autoptr(json_t) json =
        first->judged ? json_pack("{s:i, s:[]}", "format", RB_FORMAT, "variants") : to_json(first);
    for (guint i = 0; i < reports->len && first->judged; i++)
        json_array_append_new(json_object_get(json, "variants"), to_json(reports->pdata[i]));
    rb_json_print(json);
}

static void print_text(const GPtrArray *reports, bool all) {
    const struct rb_report *first = reports->pdata[0];
    struct rb_page page = rb_page_for_stdout();
    page.shows_all = all;
    if (first->judged)
        rb_write_variants(&page, reports);
    else
        rb_write_report(&page, first);
    rb_page_print(&page);
}

/* A run that could not start has only its error to tell. */
static bool has_anything_to_print(const GPtrArray *reports) {
    for (guint i = 0; i < reports->len; i++) {
        const struct rb_report *report = reports->pdata[i];
        if (report->ending != RB_ENDING_ERROR || report->schedules > 0)
            return true;
    }
    return false;
}

static bool write_files(const GPtrArray *reports, const struct rb_output_options *options,
                        GError **error) {
    g_autofree char *xml = options->junit != NULL ? rb_reports_to_junit(reports) : NULL;
    g_autoptr(json_t) sarif =
        options->sarif != NULL ? rb_reports_to_sarif(reports, options->all) : NULL;
    return (xml == NULL || rb_write_file(options->junit, xml, strlen(xml), error)) &&
           (sarif == NULL || rb_json_save(sarif, options->sarif, error));
}

enum rb_status rb_output_reports(const GPtrArray *reports, const struct rb_output_options *options,
                                 GError **error) {
    if (has_anything_to_print(reports) && options->json)
        print_json(reports);
    else if (has_anything_to_print(reports))
        print_text(reports, options->all);
    if (!write_files(reports, options, error))
        return RB_STATUS_UNABLE;
    enum rb_status worst = RB_STATUS_CLEAN;
    for (guint i = 0; i < reports->len && worst != RB_STATUS_UNABLE; i++) {
        enum rb_status status = rb_report_status(reports->pdata[i], error);
        worst = MAX(worst, status);
    }
    return worst;
}

enum rb_status rb_output_suite(const struct rb_suite_report *suite,
                               const struct rb_output_options *options, GError **error) {
    if (options->json) {
        g_autoptr(json_t) json = rb_suite_to_json(suite, suite->shards > 0);
        rb_json_print(json);
    } else {
        struct rb_page page = rb_page_for_stdout();
        page.shows_all = options->all;
        rb_write_suite(&page, suite);
        rb_page_print(&page);
    }
    return write_files(suite->tests, options, error) ? rb_suite_status(suite, error)
                                                     : RB_STATUS_UNABLE;
}
