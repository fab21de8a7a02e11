/* Puts the actions of a log into words: "locks queue_lock", "creates worker 2". */
#ifndef RB_REPLAY_STUDY_NARRATOR_H
#define RB_REPLAY_STUDY_NARRATOR_H

#include "replay/study/action_log.h"

struct rb_narrator;

/* Borrows all three. `names` is a log's, and paths in `directory` are shown without it. */
struct rb_narrator *rb_narrator_new(GArray *names, struct rb_symbols *symbols,
                                    const char *directory);
void rb_narrator_free(struct rb_narrator *narrator);
RB_DEFINE_OWNED(rb_narrator, rb_narrator_free)

/* Names change as a schedule goes on, so this takes each action in turn. Every result here is an
 * interned string. */
const char *rb_narrate(struct rb_narrator *narrator, const struct rb_action *action);

/* What the action touches, as of the last action that was narrated; or NULL if nothing. */
const char *rb_name_object(struct rb_narrator *narrator, const struct rb_action *action);

/* Lets an action whose source names nothing borrow the name that another gives that memory. */
void rb_narrator_preview(struct rb_narrator *narrator, const struct rb_action_log *log);

/* The last name that the program gave a thread, or else its number. */
const char *rb_name_of_thread(const struct rb_narrator *narrator, uint32_t thread);

#endif
