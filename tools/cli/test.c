#include "replay/base/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/search_run.h"
#include "tools/suite/suite.h"

enum { FILTER = 0x300, EXCLUDE, LIST, NO_PRIVATE };

/* A few seconds' worth. With neither --seeds nor --time, a large test has no more. */
enum { DEFAULT_EVENTS = 100000000 };

struct arguments {
    struct rb_search_options search;
    struct rb_output_options output;
    GPtrArray *wanted;
    GPtrArray *unwanted;
    bool lists;
    char **command;
};

static const struct argp_option table[] = {
    {.doc = "Which tests:", .group = 0},
    {"filter", FILTER, "PATTERN", 0,
     "only those whose name matches, as in 'Queue.*'; may be repeated", 0},
    {"exclude", EXCLUDE, "PATTERN", 0, "not those whose name matches; may be repeated", 0},
    {"list", LIST, NULL, 0, "show their names and commands, and explore nothing", 0},
    {"no-private", NO_PRIVATE, NULL, 0, "let schedules share the real files and ports", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state) {
    struct arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->search;
        state->child_inputs[1] = &arguments->output;
        return 0;
    case FILTER:
    case EXCLUDE:
        g_ptr_array_add(key == FILTER ? arguments->wanted : arguments->unwanted, text);
        return 0;
    case LIST:
        arguments->lists = true;
        return 0;
    case NO_PRIVATE:
        arguments->search.search.config.is_private = false;
        return 0;
    case ARGP_KEY_ARG:
        if (arguments->command != NULL)
            return ARGP_ERR_UNKNOWN;
        arguments->command = state->argv + state->next - 1;
        /* What follows a program is its own. Options may follow a folder. */
        if (!g_file_test(text, G_FILE_TEST_IS_DIR))
            state->next = state->argc;
        return 0;
    case ARGP_KEY_NO_ARGS:
        rb_usage_error("test needs a build folder or a program; see 'racebench test --help'");
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp argp = {
    .options = table,
    .parser = parse,
    .args_doc = "BUILD-FOLDER\n[--] PROGRAM [ARGUMENT...]",
    .doc = "Explores each test of a suite: those that ctest has in a folder, or a program's cases. "
           "The options apply to each test, but --time, --jobs and --shard to the suite. "
           "--private and --max-stall 50ms are the defaults here.",
    .children =
        (const struct argp_child[]){{.argp = &rb_search_argp}, {.argp = &rb_output_argp}, {0}},
};

static void print_plan_as_json(const GPtrArray *tests) {
    g_autoptr(json_t) json = json_pack("{s:i, s:[]}", "format", RB_FORMAT, "tests");
    for (guint i = 0; i < tests->len; i++) {
        const struct rb_test *test = tests->pdata[i];
        json_t *entry = json_pack("{s:o, s:o, s:o}", "name", rb_json_text(test->name), "skipped",
                                  rb_json_text(test->skipped), "error", rb_json_text(test->error));
        rb_program_add_json(test->program, entry);
        json_array_append_new(json_object_get(json, "tests"), entry);
    }
    rb_json_print(json);
}

static void print_plan(const GPtrArray *tests) {
    struct rb_page page = rb_page_for_stdout();
    for (guint i = 0; i < tests->len; i++) {
        const struct rb_test *test = tests->pdata[i];
        g_autofree char *command = rb_quote_command((const char *const *)test->program->argv);
        rb_page_add(&page, RB_PLAIN, "%s\t", test->name);
        if (test->error != NULL)
            rb_page_line(&page, RB_NOTABLE, "error: %s", test->error);
        else if (test->skipped != NULL)
            rb_page_line(&page, RB_FAINT, "skipped: %s", test->skipped);
        else
            rb_page_line(&page, RB_FAINT, "%s", command);
    }
    rb_page_print(&page);
}

static enum rb_status run_plan(struct arguments *arguments, struct rb_suite_plan *plan,
                               gint64 start_us, GError **error) {
    struct rb_search_options *options = &arguments->search;
    if (options->search.save != NULL && plan->tests->len > 1) {
        rb_fail(error, RB_STATUS_BAD_INPUT, "--save writes one trace; name one test with --filter");
        return RB_STATUS_BAD_INPUT;
    }
    for (guint i = 0; i < plan->tests->len; i++)
        rb_program_set_input(((struct rb_test *)plan->tests->pdata[i])->program, options->input);
    rb_search_options_share_time(options, start_us, 1);
    double planning = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    RB_OWNED(rb_suite_report)
    suite =
        rb_run_suite(plan, &options->search,
                     rb_search_options_have_budget(options) ? UINT64_MAX : DEFAULT_EVENTS, error);
    if (suite == NULL)
        return RB_STATUS_UNABLE;
    suite->seconds += planning;
    return rb_output_suite(suite, &arguments->output, error);
}

enum rb_status rb_command_test(int argc, char **argv, GError **error) {
    gint64 start_us = g_get_monotonic_time();
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    g_autoptr(GPtrArray) unwanted = g_ptr_array_new();
    struct arguments arguments = {
        .search.is_for_suite = true, .wanted = wanted, .unwanted = unwanted};
    rb_parse_options(&argp, argc, argv, &arguments);
    RB_OWNED(rb_suite_plan)
    plan = rb_plan_suite((const char *const *)arguments.command,
                         &(struct rb_selection){wanted, unwanted}, error);
    enum rb_status status = plan != NULL ? RB_STATUS_CLEAN : RB_STATUS_UNABLE;
    if (plan != NULL && arguments.lists)
        (arguments.output.json ? print_plan_as_json : print_plan)(plan->tests);
    else if (plan != NULL)
        status = run_plan(&arguments, plan, start_us, error);
    rb_search_options_clear(&arguments.search);
    return status;
}
