/* Reports as JUnit XML, which CI servers show: one test case for each. */
#ifndef RB_REPORT_JUNIT_H
#define RB_REPORT_JUNIT_H

#include "tools/report/report.h"

/* The caller frees the document. */
char *rb_reports_to_junit(const GPtrArray *reports);

#endif
