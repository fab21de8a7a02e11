/* Puts the steps of a history into words: "locks queue_lock", "creates worker 2". */
#ifndef RB_REPLAY_STUDY_NARRATOR_H
#define RB_REPLAY_STUDY_NARRATOR_H

#include "replay/study/history.h"

struct rb_narrator;

/* Borrows both; `names` is a history's. */
struct rb_narrator *rb_narrator_new(GArray *names, struct rb_symbols *symbols);
void rb_narrator_free(struct rb_narrator *narrator);
RB_DEFINE_OWNED(rb_narrator)

/* Names change as a schedule goes on, so this takes each step in turn. Every result here is an
 * interned string. */
const char *rb_narrate(struct rb_narrator *narrator, const struct rb_step *step);

/* What lies at an address, as of the last step that was narrated. */
const char *rb_name_object(struct rb_narrator *narrator, uint64_t address);

/* The last name that the program gave a thread, or else its number. */
const char *rb_name_of_thread(const struct rb_narrator *narrator, uint32_t thread);

#endif
