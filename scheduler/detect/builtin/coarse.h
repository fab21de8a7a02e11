/* The detector's two grades of record. */
#ifndef RB_DETECT_BUILTIN_COARSE_H
#define RB_DETECT_BUILTIN_COARSE_H

#include "scheduler/base/base.h"

/* The access at `site` has raced. Returns whether the records are good enough to report that. */
bool rb_can_name_race(rb_site site, bool is_reported);

/* The schedule has run to its end. If it was a rerun and has not met its race, that is a finding.
 */
void rb_check_rerun(void);

#endif
