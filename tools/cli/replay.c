#include "replay/base/text.h"
#include "replay/study/carry_over.h"
#include "replay/study/confirm.h"
#include "replay/study/locks.h"
#include "replay/study/reproduce.h"
#include "tools/cli/commands.h"
#include "tools/cli/debug_options.h"
#include "tools/cli/options.h"
#include "tools/cli/output.h"

#include <string.h>

enum { PROGRAM = 0x100, TSAN, CARRIER, ISOLATION, TIMEOUT };

struct arguments {
    struct rb_output_options output;
    struct rb_debugger debugger;
    const char *path;
    const char *program; /* NULL: the one that the trace names */
    bool tsan;
    enum rb_carrier_kind carrier;
    enum rb_isolation isolation;
    bool has_timeout;
    uint64_t timeout_ns;
};

static const struct argp_option table[] = {
    {"program", PROGRAM, "PATH", 0, "run that program in place of the one that the trace names", 0},
    {"tsan", TSAN, NULL, 0, "run under clang's own ThreadSanitizer", 0},
    {"carrier", CARRIER, "NAME", 0, "fiber or baton (chosen automatically)", 0},
    {"isolation", ISOLATION, "NAME", 0, "fork or restore (chosen automatically)", 0},
    {"timeout", TIMEOUT, "TIME", 0, "real time that it may take; 0 for no limit (as recorded)", 0},
    {0},
};

static bool opens_gdb(const struct rb_debugger *debugger) {
    return debugger->kind != RB_NO_DEBUGGER && debugger->folder == NULL;
}

static error_t parse(int key, char *text, struct argp_state *state) {
    struct arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->output;
        state->child_inputs[1] = &arguments->debugger;
        return 0;
    case PROGRAM:
        arguments->program = text;
        return 0;
    case TSAN:
        arguments->tsan = true;
        return 0;
    case CARRIER:
        arguments->carrier = rb_option_carrier(text);
        return 0;
    case ISOLATION:
        arguments->isolation = rb_option_isolation(text);
        return 0;
    case TIMEOUT:
        arguments->timeout_ns = rb_option_duration_ns("--timeout", text);
        arguments->has_timeout = true;
        return 0;
    case ARGP_KEY_ARG:
        if (arguments->path == NULL) {
            arguments->path = text;
            return 0;
        }
        if (state->quoted == 0 || state->next <= state->quoted || !opens_gdb(&arguments->debugger))
            return ARGP_ERR_UNKNOWN;
        arguments->debugger.arguments = (const char *const *)state->argv + state->next - 1;
        state->next = state->argc;
        return 0;
    case ARGP_KEY_END:
        if (arguments->output.json && opens_gdb(&arguments->debugger))
            rb_usage_error("--json cannot be used with a debugger, which prints too; try --rr-dir");
        return 0;
    case ARGP_KEY_NO_ARGS:
        rb_usage_error("replay needs a trace; see 'racebench replay --help'");
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp argp = {
    .options = table,
    .parser = parse,
    .args_doc = "TRACE [-- DEBUGGER-ARGUMENT...]",
    .doc = "Runs the schedule of a trace again. Exits with 1 if it fails, and 3 if it diverges.",
    .children =
        (const struct argp_child[]){{.argp = &rb_output_argp}, {.argp = &rb_debug_argp}, {0}},
};

/* The report of the one schedule, numbered with the seed that it came from. */
static struct rb_report *report_replay(const struct rb_trace *trace, const char *path,
                                       const struct rb_session *session,
                                       const struct rb_execution *execution) {
    struct rb_report *report = rb_report_new(rb_program_copy(trace->program), "replay");
    report->build_id = g_strdup(rb_session_build_id(session));
    report->first_seed = report->next_seed = trace->seed;
    rb_session_add_notes(session, &report->notes);
    rb_report_add_execution(report, execution, trace->ignored, trace->suppressions, path,
                            rb_trace_diverged(trace, execution) ? "the replay diverged after it"
                                                                : NULL);
    rb_report_drop_outdone_warnings(report);
    return report;
}

/* Also makes the trace's finding `again`, which has just shown, or NULL. `source_divergence` is
 * that of rb_carry_over. */
static void judge_replay(struct rb_trace *trace, bool other_build, const char *source_divergence,
                         const struct rb_execution *execution, const struct rb_finding *again,
                         struct rb_report *report) {
    const char *divergence = rb_trace_diverged(trace, execution) ? execution->divergence
                             : again == NULL                     ? source_divergence
                                                                 : NULL;
    if (other_build)
        rb_texts_insert(report->notes.warnings,
                        "this is another build than the trace was recorded on, "
                        "so the trace was followed by source sites");
    if (divergence != NULL) {
        report->ending = RB_ENDING_ERROR;
        report->error = g_strdup_printf(
            "the replay diverged %s; %s", divergence,
            other_build ? "'racebench run --near' searches this build around the trace"
                        : "the program depends on something outside the schedule, such as a file");
    } else if (trace->finding != NULL && again == NULL) {
        g_autofree char *warning = g_strdup_printf("the trace's %s did not happen again",
                                                   rb_kind_name(trace->finding->kind));
        rb_texts_insert(report->notes.warnings, warning);
    }
    rb_finding_free(trace->finding);
    trace->finding = again != NULL ? rb_finding_copy(again) : NULL;
}

static struct rb_session *open_session(const struct arguments *arguments,
                                       const struct rb_trace *trace, GError **error) {
    struct rb_config config = rb_trace_config(trace);
    config.carrier = arguments->carrier;
    config.isolation = arguments->isolation;
    if (arguments->has_timeout)
        config.timeout_ns = arguments->timeout_ns;
    RB_OWNED(rb_session) session = rb_session_open(trace->program, &config, error);
    if (session == NULL || (arguments->tsan && !rb_session_check_tsan(session, true, error)))
        return NULL;
    return g_steal_pointer(&session);
}

static struct rb_report *replay(struct rb_trace *trace, const char *path,
                                struct rb_session *session, GError **error) {
    gint64 start_us = g_get_monotonic_time();
    bool other_build = strcmp(trace->build_id, rb_session_build_id(session)) != 0;
    g_autofree char *divergence = NULL;
    if (other_build && !rb_carry_over(trace, session, &divergence, error))
        return NULL;
    RB_OWNED(rb_execution) execution = rb_trace_execute(trace, session, error);
    if (execution == NULL)
        return NULL;
    rb_add_locks(execution, session, NULL);
    struct rb_finding *again =
        trace->finding == NULL
            ? NULL
            : (other_build ? rb_execution_find_like : rb_execution_find)(execution, trace->finding);
    if (again != NULL && !other_build)
        again->needs = g_steal_pointer(&trace->finding->needs);
    struct rb_report *report = report_replay(trace, path, session, execution);
    if (again != NULL)
        rb_report_entry_of_key(report, again->key)->is_wanted = true;
    judge_replay(trace, other_build, divergence, execution, again, report);
    report->seconds = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    return report;
}

enum rb_status rb_command_replay(int argc, char **argv, GError **error) {
    struct arguments arguments = {0};
    rb_parse_options(&argp, argc, argv, &arguments);
    RB_OWNED(rb_trace) trace = rb_trace_load(arguments.path, error);
    if (trace == NULL || !rb_debugger_check(&arguments.debugger, error) ||
        !rb_trace_locate(trace, arguments.program, arguments.tsan, error))
        return RB_STATUS_UNABLE;
    RB_OWNED(rb_session) session = open_session(&arguments, trace, error);
    struct rb_report *report =
        session != NULL ? replay(trace, arguments.path, session, error) : NULL;
    if (report == NULL)
        return RB_STATUS_UNABLE;

    g_autoptr(GPtrArray) reports = rb_reports_new();
    g_ptr_array_add(reports, report);
    enum rb_status status = rb_output_reports(reports, &arguments.output, error);
    if (status == RB_STATUS_UNABLE || arguments.debugger.kind == RB_NO_DEBUGGER)
        return status;
    return rb_debug(&arguments.debugger, trace, session, error) ? status : RB_STATUS_UNABLE;
}
