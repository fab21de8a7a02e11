/* What a race means for coarse records; coarse.c says what those are. */
#ifndef RB_DETECT_BUILTIN_COARSE_H
#define RB_DETECT_BUILTIN_COARSE_H

#include "scheduler/detect/builtin/shadow.h"

/* The running event's `access` has raced with `old`. Returns whether their records are good enough
 * to report that. */
bool rb_can_name_race(const struct rb_access *old, const struct rb_access *access,
                      bool is_reported);

#endif
