#include "replay/session/session.h"

#include "replay/base/deadline.h"
#include "replay/base/spawn.h"
#include "replay/base/text.h"
#include "replay/session/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_NOTES = 100, LAST_LINE_SIZE = 300, WAIT_MILLISECONDS = 200 };

/* How many times its own time a schedule may take on a busy machine, before it is given up. */
enum { HEAVIEST_LOAD = 8 };

struct rb_session {
    char *name;
    pid_t child;   /* 0 once it has ended */
    int output_fd; /* what it prints outside its schedules; -1 if that is not kept */
    struct rb_channel channel;
    struct rb_scratch *scratch; /* holds its folder; NULL if it needs none */
    enum rb_rules rules;
    uint32_t faults;
    const char *newer_option;
    struct rb_symbols *symbols;
    struct rb_notes notes;
    char *build_id; /* NULL before READY */
    bool greeted;
    bool tsan;
    bool lost;
    gint64 timeout_us; /* of one schedule; 0: none */
    gint64 silent_us;  /* spent waiting for it since it last said anything */
};

unsigned rb_most_sessions(void) {
    /* The rest is for the sessions that confirm a finding, and for reading ELF files. */
    enum { FDS_A_SESSION = 3, OTHER_FDS = 96 };
    return (unsigned)MAX((rb_open_files_limit() - OTHER_FDS) / FDS_A_SESSION, 1);
}

/* The first option in use that version 1 of the protocol would overlook, or NULL. */
static const char *newer_option(const struct rb_program *program, const struct rb_config *config) {
    if (config->is_private)
        return "--private";
    if (program->input != NULL)
        return "--stdin";
    return config->faults != 0 ? "--faults" : NULL;
}

static struct rb_session *new_session(const struct rb_program *program,
                                      const struct rb_config *config) {
    struct rb_session *session = g_new0(struct rb_session, 1);
    session->name = g_strdup(program->argv[0]);
    session->output_fd = -1;
    rb_channel_init(&session->channel);
    session->symbols = rb_symbols_new();
    session->notes = rb_notes_new();
    session->rules = config->rules;
    session->faults = config->faults;
    session->newer_option = newer_option(program, config);
    return session;
}

static bool send_config(struct rb_session *session, const struct rb_program *program,
                        struct rb_config config, GError **error) {
    if (rb_needs_folder(program, &config)) {
        session->scratch = rb_scratch_new(error);
        if (session->scratch == NULL || !rb_make_folder(session->scratch, program, &config, error))
            return false;
    }
    rb_encode_config(session->channel.unsent, &config);
    return true;
}

static bool spawn_program(struct rb_session *session, const struct rb_program *program,
                          GError **error) {
    int requests[2] = {-1, -1};
    int replies[2] = {-1, -1};
    if (pipe2(requests, O_CLOEXEC) != 0 || pipe2(replies, O_CLOEXEC) != 0) {
        rb_fail(error, RB_STATUS_UNABLE, "cannot start %s: %s; lower --jobs", program->argv[0],
                g_strerror(errno));
        close(requests[0]);
        close(requests[1]);
        return false;
    }
    rb_channel_connect(&session->channel, requests[1], replies[0]);
    g_autofree char *requests_path = g_strdup_printf("/dev/fd/%d", rb_first_private_fd());
    g_autofree char *replies_path = g_strdup_printf("/dev/fd/%d", rb_first_private_fd() + 1);
    g_auto(GStrv) environment =
        rb_program_environment(program, session->rules, requests_path, replies_path);
    struct rb_spawn spawn = {.argv = (const char *const *)program->argv,
                             .directory = program->directory,
                             .environment = environment,
                             .output_fd = session->output_fd,
                             .fds = {requests[0], replies[1]},
                             .fd_count = 2};
    session->child = rb_spawn(&spawn, error);
    close(requests[0]);
    close(replies[1]);
    return session->child != 0;
}

struct rb_session *rb_session_start(const struct rb_program *program,
                                    const struct rb_config *config, GError **error) {
    RB_OWNED(rb_session) session = new_session(program, config);
    session->timeout_us = (gint64)(config->timeout_ns / 1000);
    if (config->bounds & RB_BOUNDS_IGNORE_LOAD)
        session->timeout_us *= HEAVIEST_LOAD;
    if (config->output != RB_OUTPUT_INHERIT)
        session->output_fd = memfd_create("output", MFD_CLOEXEC);
    /* An older program must be refused before it runs, since it would change the real files. */
    session->channel.held = session->newer_option != NULL;
    if (!send_config(session, program, *config, error) || !spawn_program(session, program, error))
        return NULL;
    return g_steal_pointer(&session);
}

struct rb_session *rb_session_open(const struct rb_program *program, const struct rb_config *config,
                                   GError **error) {
    if (rb_time_left_us() == 0) {
        rb_fail(error, RB_STATUS_UNABLE, RB_OUT_OF_TIME);
        return NULL;
    }
    RB_OWNED(rb_session) session = rb_session_start(program, config, error);
    struct rb_reply ready;
    if (session == NULL || !rb_session_receive(session, &ready, error))
        return NULL;
    return g_steal_pointer(&session);
}

struct rb_session *rb_session_from_file(const struct rb_program *program,
                                        const struct rb_config *config, const char *path,
                                        GError **error) {
    int replies = open(path, O_RDONLY | O_CLOEXEC);
    if (replies < 0) {
        rb_fail(error, RB_STATUS_UNABLE, "%s left no replies in %s: %s", program->argv[0], path,
                g_strerror(errno));
        return NULL;
    }
    struct rb_session *session = new_session(program, config);
    rb_channel_connect(&session->channel, -1, replies);
    return session;
}

void rb_session_free(struct rb_session *session) {
    if (session == NULL)
        return;
    if (session->child != 0) {
        rb_spawn_kill(session->child);
        /* A schedule's children may have left its process group, and die a moment later. */
        rb_channel_await_end(&session->channel, WAIT_MILLISECONDS);
        rb_spawn_reap_orphans();
    }
    rb_scratch_free(session->scratch);
    if (session->output_fd >= 0)
        close(session->output_fd);
    rb_channel_clear(&session->channel);
    rb_symbols_unref(session->symbols);
    rb_notes_clear(&session->notes);
    g_free(session->build_id);
    g_free(session->name);
    g_free(session);
}

GByteArray *rb_session_requests(struct rb_session *session) {
    return session->channel.unsent;
}

void rb_sessions_wait(struct rb_session *const *sessions, size_t count, int milliseconds) {
    g_autofree struct pollfd *fds = g_new(struct pollfd, 2 * count);
    for (size_t i = 0; i < count; i++) {
        fds[2 * i] = fds[2 * i + 1] = (struct pollfd){.fd = -1};
        if (sessions[i] != NULL)
            rb_channel_prepare(&sessions[i]->channel, &fds[2 * i]);
    }
    gint64 start = g_get_monotonic_time();
    poll(fds, 2 * count, milliseconds);
    /* Time for which we were suspended is not the program's silence. */
    gint64 waited = MIN(g_get_monotonic_time() - start, (gint64)milliseconds * 1000);
    for (size_t i = 0; i < count; i++) {
        if (sessions[i] == NULL)
            continue;
        bool heard = fds[2 * i].revents != 0 && rb_channel_fill(&sessions[i]->channel);
        sessions[i]->silent_us = heard ? 0 : sessions[i]->silent_us + waited;
    }
}

/* The library ends a schedule that overruns. This only catches a program that never gets that far,
 * or a library that has stopped working. */
static gint64 patience_us(const struct rb_session *session) {
    if (!session->greeted)
        return session->timeout_us + 5 * G_USEC_PER_SEC;
    return 3 * session->timeout_us + 30 * G_USEC_PER_SEC;
}

static void fail_silent(struct rb_session *session, GError **error) {
    double seconds = (double)patience_us(session) / G_USEC_PER_SEC;
    session->lost = session->build_id != NULL;
    if (!session->greeted)
        rb_fail(error, RB_STATUS_UNABLE,
                "%s started no program built for racebench within %.0f s; build that with "
                "'racebench cc', or raise --timeout",
                session->name, seconds);
    else
        rb_fail(error, RB_STATUS_UNABLE, "%s did not %s within %.0f s; raise --timeout",
                session->name, session->lost ? "answer" : "reach its snapshot", seconds);
}

static void fail_ended(struct rb_session *session, GError **error) {
    if (session->child == 0) {
        rb_fail(error, RB_STATUS_UNABLE, "%s ended before its schedule did", session->name);
        return;
    }
    int status = rb_spawn_finish(session->child, WAIT_MILLISECONDS);
    session->child = 0;
    session->lost =
        session->build_id != NULL || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    g_autofree char *output = rb_read_tail(session->output_fd, LAST_LINE_SIZE);
    g_autofree char *ending = rb_describe_failure(status, output);
    const char *when = !session->greeted ? ", and no program built for racebench answered; compile "
                                           "and link with 'racebench cc'"
                       : session->build_id == NULL
                           ? ", before its snapshot; run it alone to see why"
                           : ", outside any schedule";
    rb_fail(error, RB_STATUS_UNABLE, "%s %s%s", session->name, ending, when);
}

static void fail_garbled(const struct rb_session *session, GError **error) {
    rb_fail(error, RB_STATUS_UNABLE,
            "%s sent a reply that makes no sense: it has overwritten racebench's memory, or "
            "writes to a descriptor that it did not open",
            session->name);
}

static bool take_hello(struct rb_session *session, const struct rb_hello *hello, GError **error) {
    if (session->greeted)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "%s starts more than one program built for racebench; run one at a time",
                       session->name);
    session->greeted = true;
    session->tsan = hello->tsan != 0;
    if (hello->version < 1 || hello->version > RB_PROTOCOL_VERSION)
        return rb_fail(
            error, RB_STATUS_UNABLE,
            "%s was built for racebench's protocol %u, and this is %d; link it again with "
            "this 'racebench cc'",
            session->name, hello->version, RB_PROTOCOL_VERSION);
    if (session->tsan && session->faults & RB_FAULT_ALLOCATION)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "%s was built with 'racebench cc --tsan', whose allocations cannot be made "
                       "to fail; build it without --tsan for '--faults alloc'",
                       session->name);
    if (hello->version == 1 && session->newer_option != NULL)
        return rb_fail(
            error, RB_STATUS_UNABLE,
            "%s was built by an older racebench, which has no %s; link it again with this "
            "'racebench cc'",
            session->name, session->newer_option);
    if (hello->version == 1)
        session->rules = RB_RULES_THREADS;
    session->channel.held = false;
    return true;
}

/* Puts a line of source in the place of each stack. */
static char *name_places(struct rb_symbols *symbols, const char *text) {
    GString *named = g_string_new(NULL);
    for (const char *begin; (begin = strchr(text, *RB_PLACE_BEGIN)) != NULL;) {
        g_string_append_len(named, text, begin - text);
        rb_site sites[RB_MAX_FRAMES];
        size_t count = 0;
        char *end = (char *)begin + 1;
        for (; count < RB_MAX_FRAMES && g_ascii_isxdigit(*end); end += *end == ' ')
            sites[count++] = (rb_site)g_ascii_strtoull(end, &end, 16);
        g_autoptr(GPtrArray) stack = rb_symbols_stack(symbols, sites, count);
        g_autofree char *place = count > 0 ? rb_frame_place(rb_stack_location(stack)) : NULL;
        g_string_append(named, place != NULL ? place : "");
        text = end + (*end == *RB_PLACE_END);
    }
    return g_string_free(g_string_append(named, text), FALSE);
}

static void take_note(struct rb_session *session, GPtrArray *texts, const char *text) {
    g_autofree char *named = name_places(session->symbols, text);
    if (texts->len < MAX_NOTES)
        rb_texts_insert(texts, named);
}

/* Takes note of a reply. RB_TAKEN_NOTHING means that the caller need not see it. */
static enum rb_taken notice(struct rb_session *session, const struct rb_reply *reply,
                            GError **error) {
    switch (reply->type) {
    case RB_REPLY_HELLO:
        return take_hello(session, reply->body, error) ? RB_TAKEN_NOTHING : RB_TAKEN_ERROR;
    case RB_REPLY_MODULE:
        rb_symbols_add_module(session->symbols, reply->body);
        return RB_TAKEN_NOTHING;
    case RB_REPLY_WARNING:
        take_note(session, session->notes.warnings, reply->body);
        return RB_TAKEN_NOTHING;
    case RB_REPLY_ASSUMPTION:
        take_note(session, session->notes.assumptions, reply->body);
        return RB_TAKEN_NOTHING;
    case RB_REPLY_REFUSAL:
        rb_fail(error, RB_STATUS_UNABLE, "cannot run %s: %s", session->name,
                (const char *)reply->body);
        return RB_TAKEN_ERROR;
    case RB_REPLY_READY:
        g_free(session->build_id);
        session->build_id = rb_symbols_build_id(session->symbols);
        return RB_TAKEN_REPLY;
    default:
        if (session->build_id != NULL)
            return RB_TAKEN_REPLY;
        if (reply->type != RB_REPLY_FINDING)
            return RB_TAKEN_NOTHING;
        rb_fail(error, RB_STATUS_UNABLE, "%s failed before its snapshot: %s", session->name,
                ((const struct rb_finding_reply *)reply->body)->message);
        return RB_TAKEN_ERROR;
    }
}

enum rb_taken rb_session_take(struct rb_session *session, struct rb_reply *reply, GError **error) {
    enum rb_channel_state state = RB_CHANNEL_WAITING;
    while ((state = rb_channel_take(&session->channel, reply)) == RB_CHANNEL_REPLY) {
        enum rb_taken taken = notice(session, reply, error);
        if (taken != RB_TAKEN_NOTHING)
            return taken;
    }
    if (state == RB_CHANNEL_GARBLED)
        fail_garbled(session, error);
    else if (state == RB_CHANNEL_ENDED)
        fail_ended(session, error);
    else if (session->timeout_us != 0 && session->silent_us > patience_us(session))
        fail_silent(session, error);
    else
        return RB_TAKEN_NOTHING;
    return RB_TAKEN_ERROR;
}

bool rb_session_receive(struct rb_session *session, struct rb_reply *reply, GError **error) {
    enum rb_taken taken = RB_TAKEN_NOTHING;
    while ((taken = rb_session_take(session, reply, error)) == RB_TAKEN_NOTHING) {
        if (rb_time_left_us() == 0)
            return rb_fail(error, RB_STATUS_UNABLE, RB_OUT_OF_TIME);
        rb_sessions_wait(&session, 1, (int)MIN(WAIT_MILLISECONDS, rb_time_left_us() / 1000 + 1));
    }
    return taken == RB_TAKEN_REPLY;
}

void rb_session_reset_silence(struct rb_session *session) {
    session->silent_us = 0;
}

bool rb_session_was_lost(const struct rb_session *session) {
    return session->lost;
}

bool rb_session_check_tsan(const struct rb_session *session, bool wanted, GError **error) {
    if (wanted && !session->tsan)
        return rb_fail(
            error, RB_STATUS_UNABLE,
            "%s was not built for --tsan; compile and link it with 'racebench cc --tsan'",
            session->name);
    return wanted || !session->tsan ||
           rb_fail(error, RB_STATUS_UNABLE,
                   "%s was built with 'racebench cc --tsan'; run it with --tsan", session->name);
}

const char *rb_session_build_id(const struct rb_session *session) {
    return session->build_id;
}

enum rb_rules rb_session_rules(const struct rb_session *session) {
    return session->rules;
}

bool rb_session_hides_atomics(const struct rb_session *session) {
    struct rb_notes notes = rb_notes_new();
    rb_symbols_add_unseen(session->symbols, &notes);
    g_autoptr(GPtrArray) kinds = rb_notes_assumed_kinds(&notes);
    rb_notes_clear(&notes);
    return g_ptr_array_find_with_equal_func(kinds, "unseen-atomics", g_str_equal, NULL);
}

struct rb_symbols *rb_session_symbols(const struct rb_session *session) {
    return session->symbols;
}

void rb_session_add_notes(const struct rb_session *session, struct rb_notes *notes) {
    rb_notes_merge(notes, &session->notes);
    rb_symbols_add_unseen(session->symbols, notes);
}
