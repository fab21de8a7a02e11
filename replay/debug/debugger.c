#include "replay/debug/debugger.h"

#include "replay/base/embed.h"
#include "replay/base/file.h"
#include "replay/base/remove_tree.h"
#include "replay/base/scratch.h"
#include "replay/base/spawn.h"
#include "replay/base/text.h"
#include "replay/debug/gdb_script.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#define SCRIPT_NAME "racebench.gdb"

RB_EMBED(rb_gdb_start, "replay/debug/gdb/start.sh");

bool rb_debugger_check(struct rb_debugger *debugger, GError **error) {
    g_autoptr(GError) cause = NULL;
    if (debugger->kind == RB_RR && !rb_rr_find(&debugger->rr, &cause))
        return rb_fail(error, RB_STATUS_UNABLE, "%s; or use --gdb, which needs no rr",
                       cause->message);
    if (debugger->folder != NULL) {
        g_autofree char *folder = rb_rr_claim_folder(debugger->folder, error);
        return folder != NULL;
    }
    g_autofree char *gdb = g_find_program_in_path("gdb");
    return gdb != NULL || debugger->kind == RB_NO_DEBUGGER ||
           rb_fail(error, RB_STATUS_UNABLE, "gdb is not on PATH; install it");
}

static struct rb_config config_for(const struct rb_trace *trace) {
    struct rb_config config = rb_trace_config(trace);
    config.carrier = RB_CARRIER_BATON;
    config.timeout_ns = 0;
    return config;
}

static void add_words(GPtrArray *words, const char *const *more) {
    for (; more != NULL && *more != NULL; more++)
        g_ptr_array_add(words, (char *)*more);
}

static void leave_it_to_the_debugger(int signal G_GNUC_UNUSED) {}

static bool interact(GPtrArray *words, char **environment, GError **error) {
    g_ptr_array_add(words, NULL);
    struct rb_spawn spawn = {
        .argv = (void *)words->pdata, .environment = environment, .interactive = true};
    (void)fflush(stdout);
    sighandler_t before = signal(SIGINT, leave_it_to_the_debugger);
    pid_t child = rb_spawn(&spawn, error);
    if (child != 0)
        rb_spawn_wait(child);
    (void)signal(SIGINT, before);
    return child != 0;
}

static bool debug_live(const struct rb_debugger *debugger, const struct rb_trace *trace,
                       const struct rb_explanation *explanation, struct rb_scratch *scratch,
                       GError **error) {
    const char *script = rb_scratch_path(scratch, SCRIPT_NAME);
    g_autoptr(GByteArray) request = g_byte_array_new();
    rb_encode_replay(request, trace->plan, 0, NULL);
    const char *requests =
        rb_write_requests(scratch, trace->program, config_for(trace), request, error);
    enum rb_gdb_target target = trace->rules == RB_RULES_THREADS ? RB_GDB_PROCESS : RB_GDB_FAMILY;
    if (requests == NULL ||
        !rb_write_file(rb_scratch_path(scratch, "start.sh"), rb_gdb_start, strlen(rb_gdb_start),
                       error) ||
        !rb_write_gdb_script(script, target, trace->finding, explanation, error))
        return false;

    g_autofree char *directory = g_strconcat("set cwd ", trace->program->directory, NULL);
    if (strchr(directory, '\n') != NULL)
        return rb_fail(error, RB_STATUS_UNABLE, "gdb cannot run a program in %s",
                       trace->program->directory);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    add_words(words, (const char *[]){"gdb", "-q", "-ex", directory, "-x", script, NULL});
    add_words(words, debugger->arguments);
    g_ptr_array_add(words, (char *)"--args");
    add_words(words, (const char *const *)trace->program->argv);
    g_auto(GStrv) environment =
        rb_program_environment(trace->program, trace->rules, requests, "/dev/null");
    /* gdb quotes the program's arguments for this shell, which reads no start-up file. */
    environment = g_environ_setenv(environment, "SHELL", "/bin/sh", true);
    return interact(words, environment, error);
}

static bool record(const struct rb_rr *rr, const struct rb_trace *trace, const char *folder,
                   GError **error) {
    g_autoptr(GByteArray) request = g_byte_array_new();
    rb_encode_replay(request, trace->plan, 0, NULL);
    struct rb_recording recording = {.program = trace->program,
                                     .config = config_for(trace),
                                     .request = request,
                                     .folder = folder};
    RB_OWNED(rb_execution) execution = rb_rr_record(rr, &recording, error);
    if (execution == NULL)
        return false;
    if (execution->divergence == NULL &&
        (trace->finding == NULL || rb_execution_find(execution, trace->finding) != NULL))
        return true;
    return rb_fail(error, RB_STATUS_UNABLE, "the replay went another way under rr (%s); use --gdb",
                   execution->divergence ? execution->divergence : "the finding did not show");
}

/* rr connects gdb to the recording only when it comes to a 'continue' among these. */
static GPtrArray *opening_command(const struct rb_rr *rr, const char *folder, const char *script) {
    GPtrArray *words = rb_rr_command(rr, "replay");
    add_words(words, (const char *[]){folder, "--", "-q", "-x", script, "-ex", "continue", "-ex",
                                      "rb-show-event", NULL});
    return words;
}

char *rb_keep_recording(const struct rb_rr *rr, const char *folder,
                        const struct rb_finding *finding, const struct rb_explanation *explanation,
                        GError **error) {
    g_autofree char *script = g_build_filename(folder, SCRIPT_NAME, NULL);
    if (!rb_rr_pack(rr, folder, error) ||
        !rb_write_gdb_script(script, RB_GDB_RECORDING, finding, explanation, error))
        return NULL;
    g_autoptr(GPtrArray) words = opening_command(rr, folder, script);
    g_ptr_array_add(words, NULL);
    return rb_quote_command((const char *const *)words->pdata);
}

static bool record_and_keep(const struct rb_debugger *debugger, const struct rb_trace *trace,
                            const struct rb_explanation *explanation, GError **error) {
    g_autofree char *folder = rb_rr_claim_folder(debugger->folder, error);
    if (folder == NULL)
        return false;
    g_autofree char *command =
        record(&debugger->rr, trace, folder, error)
            ? rb_keep_recording(&debugger->rr, folder, trace->finding, explanation, error)
            : NULL;
    if (command != NULL)
        rb_say("recorded; open it with: %s", command);
    else
        rb_remove_tree(folder);
    return command != NULL;
}

static bool record_and_open(const struct rb_debugger *debugger, const struct rb_trace *trace,
                            const struct rb_explanation *explanation, struct rb_scratch *scratch,
                            GError **error) {
    const char *folder = rb_scratch_path(scratch, "recording");
    const char *script = rb_scratch_path(scratch, SCRIPT_NAME);
    if (!record(&debugger->rr, trace, folder, error) ||
        !rb_write_gdb_script(script, RB_GDB_RECORDING, trace->finding, explanation, error))
        return false;
    g_autoptr(GPtrArray) words = opening_command(&debugger->rr, folder, script);
    add_words(words, debugger->arguments);
    return interact(words, NULL, error);
}

bool rb_debug(const struct rb_debugger *debugger, const struct rb_trace *trace,
              struct rb_session *session, GError **error) {
    /* A schedule that cannot be explained can still be debugged. */
    RB_OWNED(rb_explanation) explanation = rb_explain(trace, session, NULL);
    if (debugger->folder != NULL)
        return record_and_keep(debugger, trace, explanation, error);
    RB_OWNED(rb_scratch) scratch = rb_scratch_new(error);
    return scratch != NULL && (debugger->kind == RB_GDB ? debug_live : record_and_open)(
                                  debugger, trace, explanation, scratch, error);
}
