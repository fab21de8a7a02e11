/* What every file of libracebench uses. */
#ifndef RB_BASE_BASE_H
#define RB_BASE_BASE_H

#include "scheduler/protocol.h"

#include <racebench/strategy.h>

#include <string.h>

#define rb_likely(condition) __builtin_expect(!!(condition), 1)
#define rb_unlikely(condition) __builtin_expect(!!(condition), 0)
#define RB_COUNT(array) (sizeof(array) / sizeof *(array))
#define RB_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RB_MAX(a, b) ((a) > (b) ? (a) : (b))
#define RB_INLINE static inline __attribute__((always_inline))
#define RB_UNUSED __attribute__((unused))
#define RB_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define RB_PRINTF_LIST(format_index) __attribute__((format(printf, format_index, 0)))

/* Everything else is local to the library, so no name of ours clashes with a program's. */
#define RB_EXPORT __attribute__((visibility("default")))

enum { RB_PAGE = 4096 };

/* `unit` is a power of two. */
static inline uintptr_t rb_round_up(uintptr_t value, uintptr_t unit) {
    return (value + unit - 1) & ~(unit - 1);
}

static inline uintptr_t rb_round_down(uintptr_t value, uintptr_t unit) {
    return value & ~(unit - 1);
}

static inline uint64_t rb_hash(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

static inline uint64_t rb_hash_text(const char *text) {
    uint64_t hash = 1;
    while (*text)
        hash = rb_hash(hash, (unsigned char)*text++);
    return hash;
}

static inline uint64_t rb_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    const uint8_t *at = bytes, *end = at + size;
    for (uint64_t word; end - at >= 8; at += 8)
        hash = rb_hash(hash, *(uint64_t *)__builtin_memcpy(&word, at, 8));
    while (at < end)
        hash = rb_hash(hash, *at++);
    return hash;
}

/* In a set of nonzero hashes, the slot that holds `key`, or else the empty one where it belongs.
 * `capacity` is a power of two, and the caller leaves some slots empty. */
static inline uint64_t *rb_key_slot(uint64_t *slots, size_t capacity, uint64_t key) {
    size_t i = (key >> 24) & (capacity - 1);
    while (slots[i] && slots[i] != key)
        i = (i + 1) & (capacity - 1);
    return &slots[i];
}

/* A span of addresses. */
struct rb_extent {
    uintptr_t start;
    uintptr_t end;
};

/* The list ends with NULL. */
static inline bool rb_begins_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && strncmp(text, *prefixes, strlen(*prefixes)) != 0)
        prefixes++;
    return *prefixes;
}

#endif
