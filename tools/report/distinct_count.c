#include "tools/report/distinct_count.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

static void keep(struct rb_distinct_count *distinct, struct rb_kept_hash seen) {
    struct rb_kept_hash *kept = distinct->kept;
    if (distinct->count == RB_KEPT_HASHES && seen.hash > kept[RB_KEPT_HASHES - 1].hash)
        return;
    uint32_t low = 0;
    for (uint32_t high = distinct->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (kept[middle].hash < seen.hash)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < distinct->count && kept[low].hash == seen.hash) {
        kept[low].first_seed = MIN(kept[low].first_seed, seen.first_seed);
        return;
    }
    distinct->count += distinct->count < RB_KEPT_HASHES;
    memmove(kept + low + 1, kept + low, (distinct->count - 1 - low) * sizeof *kept);
    kept[low] = seen;
}

void rb_distinct_add(struct rb_distinct_count *distinct, uint64_t value, uint64_t seed) {
    keep(distinct, (struct rb_kept_hash){XXH3_64bits(&value, sizeof value), seed});
}

void rb_distinct_merge(struct rb_distinct_count *distinct, const struct rb_distinct_count *other) {
    for (uint32_t i = 0; i < other->count; i++)
        keep(distinct, other->kept[i]);
}

bool rb_distinct_is_exact(const struct rb_distinct_count *distinct) {
    return distinct->count < RB_KEPT_HASHES;
}

uint64_t rb_distinct_since(const struct rb_distinct_count *distinct, uint64_t seed) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < MIN(distinct->count, RB_KEPT_HASHES - 1); i++)
        count += distinct->kept[i].first_seed >= seed;
    if (rb_distinct_is_exact(distinct))
        return count;
    /* The others are all the hashes below the last: a fair sample of this share of the values. */
    double share = (double)distinct->kept[RB_KEPT_HASHES - 1].hash / 0x1p64;
    return (uint64_t)MIN((double)count / share, (double)RB_MAX_JSON_INTEGER);
}

json_t *rb_distinct_to_json(const struct rb_distinct_count *distinct) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < distinct->count; i++)
        g_string_append_printf(text, "%s%016" PRIx64 ":%" PRIu64, i == 0 ? "" : " ",
                               distinct->kept[i].hash, distinct->kept[i].first_seed);
    return json_string(text->str);
}

void rb_read_distinct(struct rb_reader *reader, const json_t *object, const char *key,
                      struct rb_distinct_count *distinct) {
    g_auto(GStrv) numbers =
        g_strsplit_set(rb_read_text(reader, object, key), " :", 2 * RB_KEPT_HASHES);
    for (size_t i = 0; numbers[i] != NULL; i += 2) {
        guint64 hash = 0;
        guint64 seed = 0;
        if (numbers[i + 1] == NULL ||
            !g_ascii_string_to_unsigned(numbers[i], 16, 0, UINT64_MAX, &hash, NULL) ||
            !g_ascii_string_to_unsigned(numbers[i + 1], 10, 0, UINT64_MAX, &seed, NULL)) {
            rb_reader_reject(reader, key);
            return;
        }
        keep(distinct, (struct rb_kept_hash){hash, seed});
    }
}
