#include "tools/report/sketch.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

static void add_sample(struct rb_sketch *sketch, struct rb_sample sample) {
    struct rb_sample *samples = sketch->samples;
    if (sketch->count == RB_SKETCH_SIZE && sample.hash > samples[RB_SKETCH_SIZE - 1].hash)
        return;
    uint32_t low = 0;
    for (uint32_t high = sketch->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (samples[middle].hash < sample.hash)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < sketch->count && samples[low].hash == sample.hash) {
        samples[low].first_seed = MIN(samples[low].first_seed, sample.first_seed);
        return;
    }
    sketch->count += sketch->count < RB_SKETCH_SIZE;
    memmove(samples + low + 1, samples + low, (sketch->count - 1 - low) * sizeof *samples);
    samples[low] = sample;
}

void rb_sketch_add(struct rb_sketch *sketch, uint64_t value, uint64_t seed) {
    add_sample(sketch, (struct rb_sample){XXH3_64bits(&value, sizeof value), seed});
}

void rb_sketch_merge(struct rb_sketch *sketch, const struct rb_sketch *other) {
    for (uint32_t i = 0; i < other->count; i++)
        add_sample(sketch, other->samples[i]);
}

bool rb_sketch_is_exact(const struct rb_sketch *sketch) {
    return sketch->count < RB_SKETCH_SIZE;
}

uint64_t rb_sketch_count_since(const struct rb_sketch *sketch, uint64_t seed) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < MIN(sketch->count, RB_SKETCH_SIZE - 1); i++)
        count += sketch->samples[i].first_seed >= seed;
    if (rb_sketch_is_exact(sketch))
        return count;
    /* The others are all the hashes below the last: a fair sample of this share of the values. */
    double share = (double)sketch->samples[RB_SKETCH_SIZE - 1].hash / 0x1p64;
    return (uint64_t)MIN((double)count / share, (double)RB_MAX_JSON_INTEGER);
}

json_t *rb_sketch_to_json(const struct rb_sketch *sketch) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < sketch->count; i++)
        g_string_append_printf(text, "%s%016" PRIx64 ":%" PRIu64, i == 0 ? "" : " ",
                               sketch->samples[i].hash, sketch->samples[i].first_seed);
    return json_string(text->str);
}

void rb_read_sketch(struct rb_reader *reader, const json_t *object, const char *key,
                    struct rb_sketch *sketch) {
    g_auto(GStrv) numbers =
        g_strsplit_set(rb_read_text(reader, object, key), " :", 2 * RB_SKETCH_SIZE);
    for (size_t i = 0; numbers[i] != NULL; i += 2) {
        guint64 hash = 0;
        guint64 seed = 0;
        if (numbers[i + 1] == NULL ||
            !g_ascii_string_to_unsigned(numbers[i], 16, 0, UINT64_MAX, &hash, NULL) ||
            !g_ascii_string_to_unsigned(numbers[i + 1], 10, 0, UINT64_MAX, &seed, NULL)) {
            rb_reader_reject(reader, key);
            return;
        }
        add_sample(sketch, (struct rb_sample){hash, seed});
    }
}
