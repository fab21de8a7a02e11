/* The report of an unfinished run, kept beside its traces for --resume. */
#ifndef RB_EXPLORE_CHECKPOINT_H
#define RB_EXPLORE_CHECKPOINT_H

#include "tools/report/report.h"

/* A path in `folder` that only runs of this build, with these arguments and settings, share. The
 * caller frees it. */
char *rb_checkpoint_path(const struct rb_report *report, const char *folder);

bool rb_checkpoint_save(const struct rb_report *report, const char *path, GError **error);

/* Returns the report that takes the place of `fresh`, which has no schedules yet. */
struct rb_report *rb_checkpoint_load(const struct rb_report *fresh, const char *path,
                                     GError **error);

void rb_checkpoint_remove(const char *path);

#endif
