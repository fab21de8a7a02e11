#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/search_run.h"

struct arguments {
    struct rb_search_options search;
    struct rb_output_options output;
    char **command;
};

static error_t parse(int key, char *text G_GNUC_UNUSED, struct argp_state *state) {
    struct arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->search;
        state->child_inputs[1] = &arguments->output;
        return 0;
    case ARGP_KEY_ARG: /* what follows the program is its own */
        arguments->command = state->argv + state->next - 1;
        state->next = state->argc;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp argp = {
    .parser = parse,
    .args_doc = "[--] PROGRAM [ARGUMENT...]\n--near TRACE",
    .doc = "Explores the schedules of a program that was built with 'racebench cc'.",
    .children =
        (const struct argp_child[]){{.argp = &rb_search_argp}, {.argp = &rb_output_argp}, {0}},
};

static struct rb_program *find_program(const struct arguments *arguments, GError **error) {
    if (arguments->command != NULL)
        return rb_program_find((const char *const *)arguments->command, error);
    const struct rb_trace *near = arguments->search.near;
    if (near == NULL)
        rb_usage_error("run needs a program; see 'racebench run --help'");
    struct rb_program *program =
        rb_program_locate(near->program, NULL, arguments->search.search.tsan, error);
    if (program != NULL)
        rb_program_announce(program);
    return program;
}

enum rb_status rb_command_run(int argc, char **argv, GError **error) {
    struct arguments arguments = {0};
    rb_parse_options(&argp, argc, argv, &arguments);
    RB_OWNED(rb_program) program = find_program(&arguments, error);
    g_autoptr(GPtrArray) reports = rb_reports_new();
    if (program != NULL) {
        rb_search_options_share_time(&arguments.search, g_get_monotonic_time(), 1);
        g_ptr_array_add(reports, rb_search_options_run(&arguments.search, program));
    }
    rb_search_options_clear(&arguments.search);
    return program != NULL ? rb_output_reports(reports, &arguments.output, error)
                           : RB_STATUS_UNABLE;
}
