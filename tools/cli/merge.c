#include "tools/explore/merge.h"
#include "tools/cli/commands.h"
#include "tools/cli/options.h"
#include "tools/cli/output.h"

struct arguments {
    struct rb_output_options output;
    GPtrArray *paths;
};

static error_t parse(int key, char *text, struct argp_state *state) {
    struct arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->output;
        return 0;
    case ARGP_KEY_ARG:
        g_ptr_array_add(arguments->paths, text);
        return 0;
    case ARGP_KEY_NO_ARGS:
        rb_usage_error("merge needs the reports that --shard I/N --json printed");
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp argp = {
    .parser = parse,
    .args_doc = "REPORT...",
    .doc = "Joins the JSON reports of a run's shards into the report of the whole run.",
    .children = (const struct argp_child[]){{.argp = &rb_output_argp}, {0}},
};

enum rb_status rb_command_merge(int argc, char **argv, GError **error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    struct arguments arguments = {.paths = paths};
    rb_parse_options(&argp, argc, argv, &arguments);
    struct rb_merged merged;
    if (!rb_merge((char *const *)paths->pdata, paths->len, &merged, error))
        return RB_STATUS_BAD_INPUT;
    g_autoptr(GPtrArray) reports = merged.reports;
    RB_OWNED(rb_suite_report) suite = merged.suite;
    return suite != NULL ? rb_output_suite(suite, &arguments.output, error)
                         : rb_output_reports(reports, &arguments.output, error);
}
