/* Findings and reports in words. */
#ifndef RB_REPORT_TEXT_H
#define RB_REPORT_TEXT_H

#include "tools/report/page.h"
#include "tools/report/report.h"

/* Its kind and its message, which may have several lines. */
void rb_write_message(struct rb_page *page, const struct rb_finding *finding);

/* What happened, to which memory, and each party with its stack. */
void rb_write_finding(struct rb_page *page, const struct rb_finding *finding);

/* Each is for the caller to free. The first reads "worker 1 writes 4 bytes (op->rows), holding no
 * lock". The second is a phrase on a group's entries after its first, or NULL if there are none. */
char *rb_describe_party(const struct rb_finding_party *party);
char *rb_describe_rest_of_group(const GPtrArray *group);

/* The last lines that a schedule printed, if it printed any. */
void rb_write_output(struct rb_page *page, const char *output);

/* A finding for each group, with its count and how to replay it; or each that is of one of `kinds`,
 * if those are not all. */
void rb_write_findings(struct rb_page *page, const struct rb_report *report, uint32_t kinds);

void rb_write_warnings(struct rb_page *page, const GPtrArray *warnings);

/* Findings, notes, then the totals. */
void rb_write_report(struct rb_page *page, const struct rb_report *report);

/* The findings that no variant of `reports` should have, then one row for each variant. */
void rb_write_variants(struct rb_page *page, const GPtrArray *reports);

/* How a variant missed its expectation. The caller frees it. */
char *rb_describe_miss(const struct rb_report *report);

#endif
