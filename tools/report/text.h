/* Findings and reports in words. */
#ifndef RB_REPORT_TEXT_H
#define RB_REPORT_TEXT_H

#include "tools/report/page.h"
#include "tools/report/report.h"

/* What happened, to which memory, and each party with its stack. */
void rb_write_finding(struct rb_page *page, const struct rb_finding *finding);

/* The last lines that a schedule printed, if it printed any. */
void rb_write_output(struct rb_page *page, const char *output);

/* The report's findings that are of one of `kinds`, with their counts and how to replay them. */
void rb_write_findings(struct rb_page *page, const struct rb_report *report, uint32_t kinds);

void rb_write_warnings(struct rb_page *page, const GPtrArray *warnings);

/* Findings, notes, then the totals. */
void rb_write_report(struct rb_page *page, const struct rb_report *report);

/* The findings that no variant of `reports` should have, then one row for each variant. */
void rb_write_variants(struct rb_page *page, const GPtrArray *reports);

/* How a variant missed its expectation. The caller frees it. */
char *rb_describe_miss(const struct rb_report *report);

#endif
