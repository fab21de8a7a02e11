/* A timeline for a terminal, as JSON, and as a page for a browser. */
#ifndef RB_REPORT_TIMELINE_H
#define RB_REPORT_TIMELINE_H

#include "replay/study/timeline.h"
#include "tools/report/page.h"

/* The cause, then the rows that matter, or `all`, with a column a thread. A line stands for each
 * stretch of rows that is left out. */
void rb_write_timeline(struct rb_page *page, const struct rb_timeline *timeline, bool all);

json_t *rb_timeline_to_json(const struct rb_timeline *timeline, bool all);

/* One HTML file that needs no other. */
bool rb_save_html(const struct rb_timeline *timeline, const struct rb_trace *trace,
                  const char *path, GError **error);

#endif
