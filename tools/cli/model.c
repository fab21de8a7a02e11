#include "replay/base/text.h"
#include "tools/cli/catalogue.h"
#include "tools/cli/commands.h"
#include "tools/cli/model_check.h"
#include "tools/cli/output.h"
#include "tools/cli/search_run.h"

#include <string.h>

enum key { CLIENTS = 0x300, WORKERS, VARIANT, DIM, CHECK };
enum { MOST_THREADS = 16 }; /* of either kind */

struct arguments {
    struct rb_search_options search;
    struct rb_output_options output;
    uint64_t clients, workers;
    const char *variant;   /* or NULL */
    GPtrArray *dimensions; /* as "batch=2" */
    GPtrArray *paths;
    bool checks, shapes_the_run;
};

static void add_dimension(GPtrArray *dimensions, const char *text) {
    const char *equals = strrchr(text, '=');
    if (equals == NULL || equals == text)
        rb_usage_error("--dim needs NAME=SIZE, as in batch=2, not '%s'", text);
    int size = (int)rb_option_number("--dim", equals + 1, 1, INT32_MAX);
    g_ptr_array_add(dimensions, g_strdup_printf("%.*s=%d", (int)(equals - text), text, size));
}

static void check_usage(const struct arguments *arguments) {
    if (arguments->paths->len == 0)
        rb_usage_error("model needs %s; see 'racebench model --help'",
                       arguments->checks ? "a folder to check" : "an ONNX file");
    if (!arguments->checks && arguments->paths->len > 1)
        rb_usage_error("model explores one file; with --check it takes several folders");
    if (arguments->checks && (arguments->shapes_the_run || arguments->search.given != 0 ||
                              arguments->output.junit != NULL || arguments->output.sarif != NULL))
        rb_usage_error("--check explores nothing, and takes no other option than --json");
}

static error_t parse(int key, char *text, struct argp_state *state) {
    struct arguments *arguments = state->input;
    arguments->shapes_the_run |= key >= CLIENTS && key < CHECK;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->search;
        state->child_inputs[1] = &arguments->output;
        return 0;
    case CLIENTS:
        arguments->clients = rb_option_number("--clients", text, 1, MOST_THREADS);
        return 0;
    case WORKERS:
        arguments->workers = rb_option_number("--workers", text, 1, MOST_THREADS);
        return 0;
    case VARIANT:
        arguments->variant = text;
        return 0;
    case DIM:
        add_dimension(arguments->dimensions, text);
        return 0;
    case CHECK:
        arguments->checks = true;
        return 0;
    case ARGP_KEY_ARG:
        g_ptr_array_add(arguments->paths, text);
        return 0;
    case ARGP_KEY_END:
        check_usage(arguments);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){
            {"clients", CLIENTS, "N", 0, "threads that call the model at once (2)", 0},
            {"workers", WORKERS, "N", 0, "threads of the runtime's engine (2)", 0},
            {"variant", VARIANT, "SCENARIO/VARIANT", 0, "put that bug in the runtime", 0},
            {"dim", DIM, "NAME=SIZE", 0, "a symbolic dimension (1); may be repeated", 0},
            {"check", CHECK, NULL, 0, "run folders of ONNX test data natively, and compare", 0},
            {0}},
    .parser = parse,
    .args_doc = "FILE.onnx\n--check FOLDER...",
    .doc = "Explores the tensor runtime while several threads call one ONNX model.",
    .children =
        (const struct argp_child[]){{.argp = &rb_search_argp}, {.argp = &rb_output_argp}, {0}},
};

/* Returns the name of the model's program for SCENARIO/VARIANT, which the caller frees. */
static char *find_variant(const char *wanted, bool *polls, GError **error) {
    g_autoptr(GPtrArray) scenarios = rb_load_scenarios(error);
    g_autoptr(GPtrArray) faulty = rb_texts_new();
    for (guint i = 0; scenarios != NULL && i < scenarios->len; i++) {
        const struct rb_scenario_info *scenario = scenarios->pdata[i];
        for (guint k = 0; k < scenario->variants->len; k++) {
            const struct rb_variant_info *variant = scenario->variants->pdata[k];
            g_autofree char *name = g_strconcat(scenario->name, "/", variant->name, NULL);
            bool is_fixed = strcmp(variant->name, "fixed") == 0;
            *polls = scenario->polls;
            if (strcmp(name, wanted) == 0)
                return is_fixed ? g_strdup("fixed")
                                : g_strdelimit(g_steal_pointer(&name), "/", '-');
            if (!is_fixed)
                rb_texts_insert(faulty, name);
        }
    }
    g_autofree char *names = rb_texts_join(faulty, ", ");
    if (scenarios != NULL)
        rb_fail(error, RB_STATUS_BAD_INPUT, "there is no variant '%s'; the faulty ones are %s",
                wanted, names);
    return NULL;
}

static struct rb_program *find_program(const struct arguments *arguments, GError **error) {
    const char *path = arguments->paths->pdata[0];
    bool polls = false;
    g_autofree char *variant = arguments->variant != NULL
                                   ? find_variant(arguments->variant, &polls, error)
                                   : g_strdup("fixed");
    if (variant == NULL || !rb_model_loads(path, arguments->dimensions, error))
        return NULL;
    g_autoptr(GPtrArray) words = rb_texts_new();
    g_ptr_array_add(words, g_canonicalize_filename(path, NULL));
    g_ptr_array_add(words, g_strdup_printf("%u", (unsigned)arguments->clients));
    g_ptr_array_add(words, g_strdup_printf("%u", (unsigned)arguments->workers));
    g_ptr_array_add(words, g_strdup(polls ? "poll" : "sleep"));
    for (guint i = 0; i < arguments->dimensions->len; i++)
        g_ptr_array_add(words, g_strdup(arguments->dimensions->pdata[i]));
    g_ptr_array_add(words, NULL);
    return rb_program_of_scenario(RB_MODEL_SCENARIO, variant, arguments->search.search.tsan,
                                  (char **)words->pdata, error);
}

static enum rb_status explore(struct arguments *arguments, GError **error) {
    gint64 start_us = g_get_monotonic_time();
    RB_OWNED(rb_program) program = find_program(arguments, error);
    if (program == NULL)
        return RB_STATUS_UNABLE;
    rb_search_options_share_time(&arguments->search, start_us, 1);
    g_autoptr(GPtrArray) reports = rb_reports_new();
    g_ptr_array_add(reports, rb_search_options_run(&arguments->search, program));
    return rb_output_reports(reports, &arguments->output, error);
}

enum rb_status rb_command_model(int argc, char **argv, GError **error) {
    g_autoptr(GPtrArray) dimensions = rb_texts_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    struct arguments arguments = {
        .clients = 2, .workers = 2, .dimensions = dimensions, .paths = paths};
    rb_parse_options(&argp, argc, argv, &arguments);
    enum rb_status status = arguments.checks ? rb_model_check(paths, arguments.output.json, error)
                                             : explore(&arguments, error);
    rb_search_options_clear(&arguments.search);
    return status;
}
