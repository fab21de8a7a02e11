/* racebench shrink: the same finding in a simpler schedule. */
#include "replay/study/shrink.h"
#include "replay/base/deadline.h"
#include "replay/base/file.h"
#include "replay/base/text.h"
#include "replay/study/confirm.h"
#include "replay/study/reproduce.h"
#include "tools/cli/commands.h"
#include "tools/cli/options.h"
#include "tools/report/page.h"

#include <inttypes.h>

enum { OUTPUT = 'o', TIME = 256, PROGRAM, JSON };

struct request {
    const char *trace;
    const char *output;
    const char *program;
    uint64_t time_ns;
    bool json;
};

static const struct argp_option options[] = {
    {"output", OUTPUT, "FILE", 0, "where the simpler trace goes; it may be TRACE itself", 0},
    {"time", TIME, "TIME", 0, "stop searching after this long (8s)", 0},
    {"program", PROGRAM, "PROGRAM", 0, "run this in place of the trace's program", 0},
    {"json", JSON, NULL, 0, "print the result as JSON", 0},
    {0}};

static error_t parse_option(int key, char *argument, struct argp_state *state) {
    struct request *request = state->input;
    if (key == OUTPUT)
        request->output = argument;
    else if (key == TIME)
        request->time_ns = rb_option_duration_ns("--time", argument);
    else if (key == PROGRAM)
        request->program = argument;
    else if (key == JSON)
        request->json = true;
    else if (key == ARGP_KEY_ARG && request->trace == NULL)
        request->trace = argument;
    else if (key == ARGP_KEY_END && (request->trace == NULL || request->output == NULL))
        rb_usage_error("shrink needs a trace and a file for the result: shrink TRACE -o FILE");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void print_result(const struct request *request, const struct rb_full_plan *before,
                         const struct rb_full_plan *after, uint32_t executions) {
    if (request->json) {
        g_autoptr(json_t) json = json_pack(
            "{si so sI sI sI sI sI}", "format", RB_FORMAT, "trace", rb_json_text(request->output),
            "preemptions_before", (json_int_t)rb_plan_preemptions(before), "preemptions_after",
            (json_int_t)rb_plan_preemptions(after), "events_before",
            (json_int_t)rb_plan_events(before), "events_after", (json_int_t)rb_plan_events(after),
            "executions", (json_int_t)executions);
        rb_json_print(json);
        return;
    }
    struct rb_page page = rb_page_for_stdout();
    g_autofree char *path = rb_quote_word(request->output);
    rb_page_line(&page, RB_PLAIN,
                 "preemptions %u -> %u, events %" PRIu64 " -> %" PRIu64 ", in %u execution%s",
                 rb_plan_preemptions(before), rb_plan_preemptions(after), rb_plan_events(before),
                 rb_plan_events(after), executions, rb_plural(executions));
    rb_page_line(&page, RB_PLAIN, "Next: racebench explain %s", path);
    rb_page_print(&page);
}

static bool shrink(const struct request *request, GError **error) {
    int64_t start_us = g_get_monotonic_time();
    RB_OWNED(rb_trace) trace = rb_trace_load(request->trace, error);
    if (trace == NULL || !rb_check_writable_file(request->output, "-o", error))
        return false;
    if (trace->finding == NULL)
        return rb_fail(error, RB_STATUS_BAD_INPUT,
                       "%s is a schedule that passes; only a failing one can be shrunk",
                       request->trace);
    RB_OWNED(rb_session) session = rb_reproduce(trace, request->program, error);
    if (session == NULL)
        return false;

    RB_OWNED(rb_full_plan) before = rb_plan_copy(trace->plan);
    rb_hurry_at(start_us + (int64_t)(request->time_ns / 1000));
    struct rb_study study = {
        .session = session, .finding = trace->finding, .budget = {UINT64_MAX, UINT64_MAX}};
    rb_plan_free(trace->plan);
    trace->plan = rb_shrink(&study, before);
    struct rb_config config = rb_trace_config(trace);
    if (!rb_study_end(&study, error) || !rb_prepare_trace(trace, &config, false, error) ||
        !rb_trace_save(trace, request->output, error))
        return false;
    print_result(request, before, trace->plan, study.executions);
    return true;
}

enum rb_status rb_command_shrink(int argc, char **argv, GError **error) {
    static const struct argp argp = {
        .options = options,
        .parser = parse_option,
        .args_doc = "TRACE -o FILE",
        .doc = "Finds the same failure with as few preemptions, and then events, as it can."};
    struct request request = {.time_ns = UINT64_C(8000000000)};
    rb_parse_options(&argp, argc, argv, &request);
    return shrink(&request, error) ? RB_STATUS_CLEAN : RB_STATUS_UNABLE;
}
