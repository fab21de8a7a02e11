/* What a race means for coarse records; coarse.c says what those are. */
#ifndef RB_DETECT_BUILTIN_COARSE_H
#define RB_DETECT_BUILTIN_COARSE_H

#include "scheduler/base/base.h"

/* The access at `site` has raced. Returns whether the records are good enough to report that. */
bool rb_can_name_race(rb_site site, bool is_reported);

#endif
