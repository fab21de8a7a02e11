/* Findings as SARIF 2.1.0, which code hosts show on the lines of a pull request. */
#ifndef RB_REPORT_SARIF_H
#define RB_REPORT_SARIF_H

#include "tools/report/report.h"

/* A result for each group of each report; with `singly`, for each finding. */
json_t *rb_reports_to_sarif(const GPtrArray *reports, bool singly);

#endif
