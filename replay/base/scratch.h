/* Temporary folders. */
#ifndef RB_REPLAY_BASE_SCRATCH_H
#define RB_REPLAY_BASE_SCRATCH_H

#include "replay/base/error.h"
#include "replay/base/owned.h"

struct rb_scratch {
    char *folder;
    GPtrArray *paths;
};

/* Freeing it removes the folder and all that is in it. */
struct rb_scratch *rb_scratch_new(GError **error);
void rb_scratch_free(struct rb_scratch *scratch);
RB_DEFINE_OWNED(rb_scratch, rb_scratch_free)

/* The path of `name` in it, which the scratch owns. */
const char *rb_scratch_path(struct rb_scratch *scratch, const char *name);

/* Follows no link. */
void rb_remove_tree(const char *path);

#endif
