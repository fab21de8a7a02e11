/* A running program that takes requests and sends replies. */
#ifndef RB_REPLAY_SESSION_SESSION_H
#define RB_REPLAY_SESSION_SESSION_H

#include "replay/session/reply.h"
#include "replay/session/request.h"
#include "replay/symbols/symbols.h"
#include "replay/trace/program.h"

struct rb_session;

#define RB_OUT_OF_TIME "its trace could not be tried in the time that was left"

/* How many sessions the limit of open files has room for; at least 1. */
unsigned rb_most_sessions(void);

/* Starts the program and sends it `config`, with a fresh folder if it needs one. Requests may be
 * queued at once. */
struct rb_session *rb_session_start(const struct rb_program *program,
                                    const struct rb_config *config, GError **error);

/* As rb_session_start, then waits until the program is at its snapshot. */
struct rb_session *rb_session_open(const struct rb_program *program, const struct rb_config *config,
                                   GError **error);

/* Reads the replies that a program left in a file, as it does under a debugger. */
struct rb_session *rb_session_from_file(const struct rb_program *program,
                                        const struct rb_config *config, const char *path,
                                        GError **error);

/* Kills the program, waits until all its processes are gone, and removes its folder. */
void rb_session_free(struct rb_session *session);
RB_DEFINE_OWNED(rb_session, rb_session_free)

/* Where to encode requests. They are sent during the next wait. */
GByteArray *rb_session_requests(struct rb_session *session);

/* Waits for the next reply, which is valid until the next call on this session. The session itself
 * takes HELLO, MODULE and the notes. A refusal, the end of the program, and being out of time are
 * errors. */
bool rb_session_receive(struct rb_session *session, struct rb_reply *reply, GError **error);

/* For several sessions at once: wait until one has news, a signal comes or the time is up; then
 * take from each until it has nothing. NULL sessions are skipped. */
enum rb_taken { RB_TAKEN_REPLY, RB_TAKEN_NOTHING, RB_TAKEN_ERROR };
void rb_sessions_wait(struct rb_session *const *sessions, size_t count, int milliseconds);
enum rb_taken rb_session_take(struct rb_session *session, struct rb_reply *reply, GError **error);

/* A program that stays silent for far longer than a schedule may take is an error. This starts that
 * time again, for one that has been given nothing to do. */
void rb_session_reset_silence(struct rb_session *session);

/* After an error: whether the program was killed or fell silent, so that another try may work. */
bool rb_session_was_lost(const struct rb_session *session);

/* These hold once the program is at its snapshot. The session owns the results. */
bool rb_session_check_tsan(const struct rb_session *session, bool wanted, GError **error);
const char *rb_session_build_id(const struct rb_session *session);
/* The rules that it was given, unless it knows only older ones. */
enum rb_rules rb_session_rules(const struct rb_session *session);
/* Whether its instrumented files have atomics or fences that no hook sees. */
bool rb_session_hides_atomics(const struct rb_session *session);
struct rb_symbols *rb_session_symbols(const struct rb_session *session);

/* Adds what the program has said so far, and what its files hide. */
void rb_session_add_notes(const struct rb_session *session, struct rb_notes *notes);

#endif
