/* What a race means for coarse records; coarse.c says what those are. */
#ifndef RB_DETECT_BUILTIN_SECOND_RUN_H
#define RB_DETECT_BUILTIN_SECOND_RUN_H

#include "scheduler/detect/builtin/shadow.h"

/* The running event's `access` has raced with `old` at `address`. Returns whether their records
 * are good enough to name that race. If not, the seed will run again. */
bool rb_try_to_name_race(const struct rb_access *old, const struct rb_access *access,
                         uintptr_t address, bool is_reported);

#endif
