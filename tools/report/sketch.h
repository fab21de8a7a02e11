/* Counts distinct values in fixed memory, by keeping the smallest of their hashes. The count is
 * exact below RB_SKETCH_SIZE and within about 3% above it. Sketches of the parts of a run merge to
 * exactly the sketch of the whole. */
#ifndef RB_REPORT_SKETCH_H
#define RB_REPORT_SKETCH_H

#include "replay/base/json.h"

enum { RB_SKETCH_SIZE = 1024 };

/* All zeros is empty. */
struct rb_sketch {
    uint32_t count;
    struct rb_sample {
        uint64_t hash;
        uint64_t first_seed;
    } samples[RB_SKETCH_SIZE]; /* by ascending hash */
};

void rb_sketch_add(struct rb_sketch *sketch, uint64_t value, uint64_t seed);
void rb_sketch_merge(struct rb_sketch *sketch, const struct rb_sketch *other);

/* How many distinct values were first seen at `seed` or later. */
uint64_t rb_sketch_count_since(const struct rb_sketch *sketch, uint64_t seed);
bool rb_sketch_is_exact(const struct rb_sketch *sketch);

json_t *rb_sketch_to_json(const struct rb_sketch *sketch);
void rb_read_sketch(struct rb_reader *reader, const json_t *object, const char *key,
                    struct rb_sketch *sketch);

#endif
