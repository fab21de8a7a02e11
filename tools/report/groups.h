/* Which findings have one cause.
 *
 * Two races do if they are on one object, and share their functions, a line or the bytes; if one
 * lock would mend both; or if one is on memory reached through the pointer that the other is on.
 * Any other finding joins the race whose lines are its own or those of its `cause`, or whose free
 * is its own, and findings with the same `cause`. Being in one function, or in one schedule, is not
 * enough. */
#ifndef RB_REPORT_GROUPS_H
#define RB_REPORT_GROUPS_H

#include "tools/report/report.h"

/* The report's groups, in the order in which to show them: those that need no surprise first. Each
 * is an array that borrows its entries, with the one that tells most first. With `singly`, each
 * finding is a group of its own. The caller frees the result. */
GPtrArray *rb_report_groups(const struct rb_report *report, bool singly);

static inline const struct rb_entry *rb_group_entry(const GPtrArray *group, guint index) {
    return group->pdata[index];
}

#endif
