/* Temporary folders. */
#ifndef RB_REPLAY_BASE_SCRATCH_H
#define RB_REPLAY_BASE_SCRATCH_H

#include "replay/base/error.h"
#include "replay/base/owned.h"

struct rb_scratch {
    char *folder; /* absolute, with no link in it */
    GPtrArray *paths;
    struct rb_scratch *_Atomic next; /* of all that exist */
};

/* Freeing it removes the folder and all that is in it. So does a signal that ends the command. */
struct rb_scratch *rb_scratch_new(GError **error);
void rb_scratch_free(struct rb_scratch *scratch);
RB_DEFINE_OWNED(rb_scratch, rb_scratch_free)

/* The path of `name` in it, which the scratch owns. */
const char *rb_scratch_path(struct rb_scratch *scratch, const char *name);

/* For a signal's handler: ends every child, removes every scratch folder, and lets the signal end
 * the command. It is the handler of those that had none when the first folder was made. */
void rb_clean_up_and_die(int signal_number);

#endif
