#include "replay/debug/rr.h"

#include "replay/base/file.h"
#include "replay/base/scratch.h"
#include "replay/base/spawn.h"
#include "replay/base/text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    const char *symptom;
    const char *explanation;
} refusals[] = {
    {"perf_event_paranoid",
     "the kernel keeps performance counters from it; set kernel.perf_event_paranoid to 1"},
    {"Unable to open performance counter",
     "this machine has no hardware performance counters; set RACEBENCH_RR to the rr.soft fork, "
     "which needs none"},
    {"CPU type", "it does not know this CPU; install a newer rr"},
    {"SpecLockMap", "this AMD Zen CPU needs the workaround in rr's documentation"},
};

GPtrArray *rb_rr_command(const struct rb_rr *rr, const char *subcommand) {
    GPtrArray *words = g_ptr_array_new();
    g_ptr_array_add(words, (char *)rr->path);
    if (rr->software)
        g_ptr_array_add(words, (char *)"-W");
    g_ptr_array_add(words, (char *)subcommand);
    return words;
}

/* Runs rr with NULL-terminated `arguments`. Returns what it printed if it failed, or else NULL. */
static char *complaint(const struct rb_rr *rr, const char *subcommand,
                       const char *const *arguments) {
    g_autoptr(GPtrArray) words = rb_rr_command(rr, subcommand);
    do
        g_ptr_array_add(words, (char *)*arguments);
    while (*arguments++ != NULL);
    int status = 0;
    g_autoptr(GError) error = NULL;
    g_autofree char *output =
        rb_spawn_capture(&(struct rb_spawn){.argv = (void *)words->pdata}, &status, &error);
    if (output == NULL)
        return g_strdup(error->message);
    if (status == 0)
        return NULL;
    return *g_strstrip(output) != '\0' ? g_steal_pointer(&output) : rb_describe_exit(status);
}

static const char *explain_refusal(char *said) {
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if (strstr(said, refusals[i].symptom) != NULL)
            return refusals[i].explanation;
    return strsep(&said, "\n");
}

static char *try_recording(const struct rb_rr *rr, const char *folder) {
    return complaint(rr, "record", (const char *[]){"-o", folder, "true", NULL});
}

bool rb_rr_find(struct rb_rr *rr, GError **error) {
    const char *named = g_getenv("RACEBENCH_RR");
    named = named != NULL && *named != '\0' ? named : NULL;
    g_autofree char *path = g_find_program_in_path(named != NULL ? named : "rr");
    if (path == NULL && named != NULL)
        return rb_fail(error, RB_STATUS_UNABLE, "RACEBENCH_RR names %s, which is not a program",
                       named);
    if (path == NULL)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "rr is not on PATH; install it or set RACEBENCH_RR");
    RB_OWNED(rb_scratch) scratch = rb_scratch_new(error);
    if (scratch == NULL)
        return false;

    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    *rr = (struct rb_rr){.path = rb_intern(absolute)};
    g_autofree char *said = try_recording(rr, rb_scratch_path(scratch, "hardware"));
    if (said != NULL) {
        rr->software = true;
        g_autofree char *no_such_option = complaint(rr, "--version", (const char *[]){NULL});
        if (no_such_option == NULL) {
            g_free(said);
            said = try_recording(rr, rb_scratch_path(scratch, "software"));
        }
    }
    return said == NULL ||
           rb_fail(error, RB_STATUS_UNABLE, "%s cannot record: %s", path, explain_refusal(said));
}

/* Waits for rr, and stops it once the program has been silent for the timeout. Returns whether it
 * had to. Starting under rr is slow, so the time counts from the latest reply. */
static bool await_recorder(pid_t recorder, const char *replies, uint64_t timeout_ns) {
    enum { POLL_US = 20000 };
    bool stopped = false;
    off_t size = 0;
    gint64 since_us = 0;
    for (siginfo_t ending = {0}; timeout_ns != 0 && !stopped; g_usleep(POLL_US)) {
        if (waitid(P_PID, (id_t)recorder, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 ||
            ending.si_pid != 0)
            break;
        struct stat status;
        if (stat(replies, &status) == 0 && status.st_size > size) {
            size = status.st_size;
            since_us = g_get_monotonic_time();
        }
        stopped = size > 0 && (uint64_t)(g_get_monotonic_time() - since_us) > timeout_ns / 1000;
    }
    if (stopped)
        kill(recorder, SIGTERM); /* rr then closes the recording properly */
    rb_spawn_wait(recorder);
    return stopped;
}

/* Adds what the program would have said if it could time itself. */
static void add_timeout(const char *replies) {
    const struct {
        struct rb_header finding_header;
        struct rb_finding_reply finding;
        struct rb_header done_header;
        struct rb_done_reply done;
    } ending = {{RB_REPLY_FINDING, sizeof ending.finding},
                {.key = 1, .kind = RB_TIMEOUT, .message = "the run did not end within --timeout"},
                {RB_REPLY_DONE, sizeof ending.done},
                {0}};
    FILE *file = fopen(replies, "ae");
    if (file != NULL) {
        (void)fwrite(&ending, sizeof ending, 1, file);
        (void)fclose(file);
    }
}

/* Returns the last that rr and the program printed, which the caller frees. */
static char *run_recorder(const struct rb_rr *rr, const struct rb_recording *recording,
                          const char *requests, const char *replies, GError **error) {
    g_autoptr(GPtrArray) words = rb_rr_command(rr, "record");
    if (recording->chaos)
        g_ptr_array_add(words, (char *)"--chaos");
    g_ptr_array_add(words, (char *)"-o");
    g_ptr_array_add(words, (char *)recording->folder);
    for (char **word = recording->program->argv; *word != NULL; word++)
        g_ptr_array_add(words, *word);
    g_ptr_array_add(words, NULL);

    g_auto(GStrv) environment =
        rb_program_environment(recording->program, recording->config.rules, requests, replies);
    struct rb_spawn spawn = {.argv = (void *)words->pdata,
                             .directory = recording->program->directory,
                             .environment = environment,
                             .output_fd = memfd_create("output", MFD_CLOEXEC)};
    pid_t recorder = rb_spawn(&spawn, error);
    if (recorder != 0 && await_recorder(recorder, replies, recording->config.timeout_ns))
        add_timeout(replies);
    char *printed = recorder != 0 ? rb_read_tail(spawn.output_fd, RB_MAX_OUTPUT) : NULL;
    close(spawn.output_fd);
    return printed;
}

struct rb_execution *rb_rr_record(const struct rb_rr *rr, const struct rb_recording *recording,
                                  GError **error) {
    RB_OWNED(rb_scratch) scratch = rb_scratch_new(error);
    if (scratch == NULL)
        return NULL;
    const char *requests = rb_write_requests(scratch, recording->program, recording->config,
                                             recording->request, error);
    const char *replies = rb_scratch_path(scratch, "replies");
    if (requests == NULL || !rb_write_file(replies, "", 0, error))
        return NULL;
    g_autofree char *printed = run_recorder(rr, recording, requests, replies, error);
    if (printed == NULL)
        return NULL;

    /* rr's own failures and the program's have the same statuses, so only the replies tell. */
    g_autoptr(GError) cause = NULL;
    RB_OWNED(rb_session)
    session = rb_session_from_file(recording->program, &recording->config, replies, &cause);
    struct rb_execution *execution = session != NULL ? rb_execution_receive(session, &cause) : NULL;
    if (execution == NULL) {
        char *fatal = strstr(printed, "[FATAL");
        rb_fail(error, RB_STATUS_UNABLE, "the recording with rr failed: %s",
                fatal != NULL ? explain_refusal(fatal) : cause->message);
        return NULL;
    }
    g_free(execution->output);
    execution->output = g_utf8_make_valid(printed, -1);
    return execution;
}

bool rb_rr_pack(const struct rb_rr *rr, const char *folder, GError **error) {
    g_autofree char *said = complaint(rr, "pack", (const char *[]){folder, NULL});
    return said == NULL ||
           rb_fail(error, RB_STATUS_UNABLE, "rr cannot pack %s: %s", folder, explain_refusal(said));
}

char *rb_rr_claim_folder(const char *folder, GError **error) {
    g_autofree char *path = g_canonicalize_filename(folder, NULL);
    if (!rb_check_writable_folder(folder, "--rr-dir", error))
        return NULL;
    if (g_mkdir_with_parents(path, 0777) != 0 || rmdir(path) != 0) {
        rb_fail(error, RB_STATUS_BAD_INPUT, "cannot record in %s: %s; give another --rr-dir",
                folder, g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&path);
}
