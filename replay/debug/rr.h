/* The user's rr: the one that RACEBENCH_RR names, or the one on PATH. */
#ifndef RB_REPLAY_DEBUG_RR_H
#define RB_REPLAY_DEBUG_RR_H

#include "replay/session/execution.h"

struct rb_rr {
    const char *path; /* interned, and absolute */
    bool software;    /* it needs -W, which makes the rr.soft fork count branches in software */
};

/* Makes a real recording to learn what works. The error says why nothing does, and what to do. */
bool rb_rr_find(struct rb_rr *rr, GError **error);

/* The start of a command line, as in "rr -W replay". The array does not own its words. */
GPtrArray *rb_rr_command(const struct rb_rr *rr, const char *subcommand);

struct rb_recording {
    const struct rb_program *program;
    struct rb_config config; /* its timeout, if any, ends the recording with a finding */
    const GByteArray *request;
    const char *folder; /* absolute; it must not exist yet, and its parent must */
    bool chaos;
};

/* Records one schedule, and returns what the program said of it. */
struct rb_execution *rb_rr_record(const struct rb_rr *rr, const struct rb_recording *recording,
                                  GError **error);

/* Makes a recording independent of this machine's files. */
bool rb_rr_pack(const struct rb_rr *rr, const char *folder, GError **error);

/* Readies the user's `folder` for a recording, and returns its absolute path for the caller to
 * free. One that holds anything is refused. */
char *rb_rr_claim_folder(const char *folder, GError **error);

#endif
