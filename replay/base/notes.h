/* What a run has to say beside its findings. */
#ifndef RB_REPLAY_BASE_NOTES_H
#define RB_REPLAY_BASE_NOTES_H

#include "replay/base/json.h"

/* Each is an array of sorted texts. */
struct rb_notes {
    GPtrArray *warnings;
    GPtrArray *assumptions;    /* each is its `what`, ": ", and its text */
    GPtrArray *uninstrumented; /* the names of prebuilt libraries that use threads */
};

struct rb_notes rb_notes_new(void);
void rb_notes_clear(struct rb_notes *notes);
void rb_notes_merge(struct rb_notes *notes, const struct rb_notes *more);

void rb_notes_assume(struct rb_notes *notes, const char *what, const char *text);
/* That is an assumption too. */
void rb_notes_add_uninstrumented(struct rb_notes *notes, const char *name);

/* The part of an assumption after its `what`. */
const char *rb_assumption_text(const char *assumption);

/* The `what` of its assumptions, each once. The caller frees the array. */
GPtrArray *rb_notes_assumed_kinds(const struct rb_notes *notes);

void rb_notes_add_json(const struct rb_notes *notes, json_t *object);
void rb_read_notes(struct rb_reader *reader, const json_t *object, struct rb_notes *notes);

#endif
