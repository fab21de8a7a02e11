/* Joins the reports of shards into the report that one run would have given. */
#ifndef RB_EXPLORE_MERGE_H
#define RB_EXPLORE_MERGE_H

#include "tools/report/suite.h"

/* It has one of the two, for the caller to free. */
struct rb_merged {
    GPtrArray *reports; /* one, or one for each variant if the shards had several */
    struct rb_suite_report *suite;
};

/* A shard that is missing, doubled, unfinished or of another run is RB_STATUS_BAD_INPUT, and the
 * error names it. */
bool rb_merge(char *const *paths, size_t count, struct rb_merged *merged, GError **error);

#endif
