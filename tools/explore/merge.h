/* Joins the reports of shards into the report that one run would have given. */
#ifndef RB_EXPLORE_MERGE_H
#define RB_EXPLORE_MERGE_H

#include "tools/report/report.h"

/* Returns one report, or one for each variant if the shards had several. A shard that is missing,
 * doubled, unfinished or of another run is RB_STATUS_BAD_INPUT, and the error names it. */
GPtrArray *rb_merge(char *const *paths, size_t count, GError **error);

#endif
