/* One line on standard error that is rewritten as a run goes on, if that is a terminal. */
#ifndef RB_REPORT_PROGRESS_H
#define RB_REPORT_PROGRESS_H

#include "tools/report/suite.h"

/* Both may be called at any rate. `total` is the number of schedules to run, or 0 if it is open.
 * `current` is the test that began last. */
void rb_progress_show(const struct rb_report *report, uint64_t total);
void rb_progress_show_suite(const struct rb_suite_report *suite, const char *current);
void rb_progress_clear(void);

#endif
