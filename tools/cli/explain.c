/* racebench explain: the cause of a failure, and the interleaving around it. */
#include "replay/base/file.h"
#include "replay/base/text.h"
#include "replay/study/reproduce.h"
#include "tools/cli/commands.h"
#include "tools/cli/options.h"
#include "tools/report/text.h"
#include "tools/report/timeline.h"

enum { HTML = 256, ALL, NO_RUN, PROGRAM, JSON };

struct request {
    const char *trace;
    const char *html;
    const char *program;
    bool all;
    bool no_run;
    bool json;
};

static const struct argp_option options[] = {
    {"html", HTML, "FILE", 0, "also write a page with every event, its stack and its source", 0},
    {"all", ALL, NULL, 0, "list every event, not only those that matter", 0},
    {"no-run", NO_RUN, NULL, 0, "run nothing: show only what the trace itself holds", 0},
    {"program", PROGRAM, "PROGRAM", 0, "run this in place of the trace's program", 0},
    {"json", JSON, NULL, 0, "print the explanation as JSON", 0},
    {0}};

static error_t parse_option(int key, char *argument, struct argp_state *state) {
    struct request *request = state->input;
    if (key == HTML)
        request->html = argument;
    else if (key == ALL)
        request->all = true;
    else if (key == NO_RUN)
        request->no_run = true;
    else if (key == PROGRAM)
        request->program = argument;
    else if (key == JSON)
        request->json = true;
    else if (key == ARGP_KEY_ARG && request->trace == NULL)
        request->trace = argument;
    else if (key == ARGP_KEY_END && request->trace == NULL)
        rb_usage_error("explain needs a trace; see 'racebench explain --help'");
    else if (key == ARGP_KEY_END && request->no_run && request->program != NULL)
        rb_usage_error("--no-run runs nothing, so it takes no --program");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static struct rb_explanation *experiment(struct rb_trace *trace, const char *program,
                                         GError **error) {
    RB_OWNED(rb_session) session = rb_reproduce(trace, program, error);
    return session != NULL ? rb_explain(trace, session, error) : NULL;
}

static void write_contents(struct rb_page *page, const struct rb_trace *trace) {
    g_autofree char *command = rb_quote_command((const char *const *)trace->program->argv);
    rb_page_line(page, RB_PLAIN, "A trace of %s", command);
    rb_page_newline(page);
    if (trace->finding != NULL)
        rb_write_finding(page, trace->finding);
    rb_write_output(page, trace->output);
}

static bool show(const struct request *request, const struct rb_trace *trace,
                 const struct rb_timeline *timeline, GError **error) {
    if (request->html != NULL && !rb_save_html(timeline, trace, request->html, error))
        return false;
    if (request->json) {
        g_autoptr(json_t) json = rb_timeline_to_json(timeline, request->all);
        rb_json_print(json);
        return true;
    }
    struct rb_page page = rb_page_for_stdout();
    if (!timeline->was_run)
        write_contents(&page, trace);
    else if (trace->finding != NULL)
        rb_write_message(&page, trace->finding);
    rb_write_timeline(&page, timeline, request->all);
    rb_page_print(&page);
    return true;
}

static bool explain(const struct request *request, GError **error) {
    RB_OWNED(rb_trace) trace = rb_trace_load(request->trace, error);
    if (trace == NULL ||
        (request->html != NULL && !rb_check_writable_file(request->html, "--html", error)))
        return false;
    RB_OWNED(rb_trace) replayed = rb_trace_copy(trace);
    g_autoptr(GError) obstacle = NULL;
    RB_OWNED(rb_explanation)
    explanation = request->no_run ? NULL : experiment(replayed, request->program, &obstacle);
    if (obstacle != NULL && request->program != NULL) {
        g_propagate_error(error, g_steal_pointer(&obstacle));
        return false;
    }

    /* A trace from another machine is still worth reading. */
    RB_OWNED(rb_timeline)
    timeline = explanation != NULL
                   ? rb_timeline_new(explanation)
                   : rb_timeline_of_trace(trace, obstacle ? obstacle->message : NULL);
    return show(request, explanation != NULL ? replayed : trace, timeline, error);
}

enum rb_status rb_command_explain(int argc, char **argv, GError **error) {
    static const struct argp argp = {
        .options = options,
        .parser = parse_option,
        .args_doc = "TRACE",
        .doc = "Finds by experiment which order of events causes a failure, and shows the "
               "interleaving around them."};
    struct request request = {0};
    rb_parse_options(&argp, argc, argv, &request);
    return explain(&request, error) ? RB_STATUS_CLEAN : RB_STATUS_UNABLE;
}
