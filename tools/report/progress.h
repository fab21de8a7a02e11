/* One line on standard error that is rewritten as a run goes on, if that is a terminal. */
#ifndef RB_REPORT_PROGRESS_H
#define RB_REPORT_PROGRESS_H

#include "tools/report/report.h"

/* May be called at any rate. `total` is the number of schedules to run, or 0 if it is open. */
void rb_progress_show(const struct rb_report *report, uint64_t total);
void rb_progress_clear(void);

#endif
