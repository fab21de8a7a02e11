#include "replay/base/text.h"
#include "tools/cli/catalogue.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/search_run.h"

#include <string.h>

enum { VARIANT = 0x300 };

struct arguments {
    struct rb_search_options search;
    struct rb_output_options output;
    const char *scenario;
    const char *variant; /* NULL: every one */
};

static error_t parse(int key, char *text, struct argp_state *state) {
    struct arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->search;
        state->child_inputs[1] = &arguments->output;
        return 0;
    case VARIANT:
        arguments->variant = text;
        return 0;
    case ARGP_KEY_ARG:
        if (arguments->scenario != NULL)
            return ARGP_ERR_UNKNOWN;
        arguments->scenario = text;
        return 0;
    case ARGP_KEY_NO_ARGS:
        rb_usage_error("scenario needs a name, or 'all'; 'racebench list' shows them");
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp argp = {
    .options = (const struct argp_option[]){{"variant", VARIANT, "NAME", 0,
                                             "only that variant, with its findings in full", 0},
                                            {0}},
    .parser = parse,
    .args_doc = "NAME\nFOLDER/\nall",
    .doc = "Explores a built-in scenario, or one that racebench_add_scenario built. Without "
           "--variant it runs every variant, and exits with 0 "
           "if each shows what it is expected to.",
    .children =
        (const struct argp_child[]){{.argp = &rb_search_argp}, {.argp = &rb_output_argp}, {0}},
};

struct selected {
    struct rb_program *program;
    const struct rb_variant_info *variant;
};

static void clear_selected(void *data) {
    rb_program_free(((struct selected *)data)->program);
}

static bool wants_all(const struct arguments *arguments) {
    return strcmp(arguments->scenario, "all") == 0;
}

static bool choose_variants(const struct arguments *arguments,
                            const struct rb_scenario_info *scenario, GArray *selection,
                            GPtrArray *known, GError **error) {
    for (guint i = 0; i < scenario->variants->len; i++) {
        const struct rb_variant_info *variant = scenario->variants->pdata[i];
        rb_texts_insert(known, variant->name);
        if (arguments->variant != NULL && strcmp(arguments->variant, variant->name) != 0)
            continue;
        struct selected selected = {rb_program_of_scenario(scenario->name, variant->name,
                                                           arguments->search.search.tsan, NULL,
                                                           error),
                                    variant};
        if (selected.program == NULL)
            return false;
        g_array_append_val(selection, selected);
    }
    return true;
}

static bool choose(const struct arguments *arguments, const GPtrArray *scenarios, GArray *selection,
                   GError **error) {
    if (scenarios->len == 0)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "this racebench has no scenarios; build it with -DRACEBENCH_SCENARIOS=ON");
    g_autoptr(GPtrArray) variants = rb_texts_new();
    for (guint i = 0; i < scenarios->len; i++) {
        const struct rb_scenario_info *scenario = scenarios->pdata[i];
        if ((wants_all(arguments) || strcmp(arguments->scenario, scenario->name) == 0) &&
            !choose_variants(arguments, scenario, selection, variants, error))
            return false;
    }
    if (variants->len == 0)
        return rb_fail(error, RB_STATUS_BAD_INPUT,
                       "'%s' is not a scenario; 'racebench list' shows them", arguments->scenario);
    g_autofree char *names = rb_texts_join(variants, ", ");
    if (selection->len == 0)
        return rb_fail(error, RB_STATUS_BAD_INPUT, "%s has no variant '%s'; its variants are %s",
                       arguments->scenario, arguments->variant, names);
    return selection->len == 1 || arguments->search.search.save == NULL ||
           rb_fail(error, RB_STATUS_BAD_INPUT,
                   "--save writes one trace; name one scenario and one --variant");
}

static void judge(struct rb_report *report, const struct rb_variant_info *variant,
                  const struct rb_search *search) {
    const uint32_t found_by_our_detectors =
        RB_KIND_BIT(RB_DATA_RACE) | RB_KIND_BIT(RB_USE_AFTER_FREE) | RB_KIND_BIT(RB_DOUBLE_FREE) |
        RB_KIND_BIT(RB_HEAP_OVERFLOW) | RB_KIND_BIT(RB_DEADLOCK) | RB_KIND_BIT(RB_LIVELOCK);
    uint32_t expected = search->tsan ? variant->expect_tsan : variant->expect;
    if (!search->tsan && !rb_report_is_controlled(report))
        expected &= ~found_by_our_detectors;
    report->judged = true;
    report->expected = expected & ~search->ignored;
    report->allowed = (variant->expect | variant->allow) & ~report->expected;
}

static enum rb_status run_variants(struct arguments *arguments, GError **error) {
    g_autofree char *folder = strchr(arguments->scenario, '/') != NULL
                                  ? g_canonicalize_filename(arguments->scenario, NULL)
                                  : NULL;
    arguments->scenario = folder ?: arguments->scenario;
    g_autoptr(GPtrArray) scenarios =
        folder != NULL ? rb_load_scenario_in(folder, error) : rb_load_scenarios(error);
    g_autoptr(GArray) selection = g_array_new(FALSE, FALSE, sizeof(struct selected));
    g_array_set_clear_func(selection, clear_selected);
    if (scenarios == NULL || !choose(arguments, scenarios, selection, error))
        return RB_STATUS_UNABLE;

    g_autoptr(GPtrArray) reports = rb_reports_new();
    gint64 start_us = g_get_monotonic_time();
    for (guint i = 0; i < selection->len; i++) {
        const struct selected *selected = &g_array_index(selection, struct selected, i);
        rb_search_options_share_time(&arguments->search, start_us, selection->len - i);
        struct rb_report *report = rb_search_options_run(&arguments->search, selected->program);
        if (arguments->variant == NULL || wants_all(arguments))
            judge(report, selected->variant, &arguments->search.search);
        g_ptr_array_add(reports, report);
        if (report->ending == RB_ENDING_INTERRUPTED)
            break;
    }
    return rb_output_reports(reports, &arguments->output, error);
}

enum rb_status rb_command_scenario(int argc, char **argv, GError **error) {
    struct arguments arguments = {0};
    rb_parse_options(&argp, argc, argv, &arguments);
    enum rb_status status = run_variants(&arguments, error);
    rb_search_options_clear(&arguments.search);
    return status;
}
