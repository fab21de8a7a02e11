/* Counts distinct values in fixed memory, by keeping the smallest of their hashes. The count is
 * exact below RB_KEPT_HASHES and within about 3% above it. The counts of the parts of a run merge
 * to exactly that of the whole. Reports hold them as "sketches". */
#ifndef RB_REPORT_DISTINCT_COUNT_H
#define RB_REPORT_DISTINCT_COUNT_H

#include "replay/base/json.h"

enum { RB_KEPT_HASHES = 1024 };

/* All zeros is empty. */
struct rb_distinct_count {
    uint32_t count;
    struct rb_kept_hash {
        uint64_t hash;
        uint64_t first_seed;
    } kept[RB_KEPT_HASHES]; /* by ascending hash */
};

void rb_distinct_add(struct rb_distinct_count *distinct, uint64_t value, uint64_t seed);
void rb_distinct_merge(struct rb_distinct_count *distinct, const struct rb_distinct_count *other);

/* How many distinct values were first seen at `seed` or later. */
uint64_t rb_distinct_since(const struct rb_distinct_count *distinct, uint64_t seed);
bool rb_distinct_is_exact(const struct rb_distinct_count *distinct);

json_t *rb_distinct_to_json(const struct rb_distinct_count *distinct);
void rb_read_distinct(struct rb_reader *reader, const json_t *object, const char *key,
                      struct rb_distinct_count *distinct);

#endif
