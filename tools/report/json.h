/* Reports as JSON. docs/formats.md describes the fields. */
#ifndef RB_REPORT_JSON_H
#define RB_REPORT_JSON_H

#include "tools/report/report.h"

/* With `mergeable`, it also holds what is needed to merge or resume it. */
json_t *rb_report_to_json(const struct rb_report *report, bool mergeable);

/* Reads one that is mergeable. */
struct rb_report *rb_report_from_json(const json_t *json, const char *path, GError **error);

json_t *rb_shard_to_json(uint32_t shard, uint32_t shards);
/* Leaves both as they are if the object has no "shard". */
void rb_read_shard(struct rb_reader *reader, const json_t *object, uint32_t *shard,
                   uint32_t *shards);

#endif
