#include "scheduler/core/object.h"

#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"

enum { FIRST_CAPACITY = 16, LINE = 64 };

/* The objects in one line of the heap share an entry, so that a free finds them quickly. */
struct entry {
    uintptr_t key;              /* 0: empty */
    uint64_t offsets;           /* a bit for each byte of the line at which an object lies */
    struct rb_object **objects; /* in the order of those bits */
};

/* Open addressing, at most half full. */
static struct table {
    struct entry *entries;
    size_t capacity;
    size_t count;
    struct rb_object *spare;
    bool has_heap_keys;
} table;

static uintptr_t key_of(uintptr_t address) {
    return rb_in_heap(address) ? address | (LINE - 1) : ~address;
}

static struct entry *entry_of(uintptr_t key) {
    size_t i = rb_hash(0, key) & (table.capacity - 1);
    while (table.entries[i].key && table.entries[i].key != key)
        i = (i + 1) & (table.capacity - 1);
    return &table.entries[i];
}

static void enlarge(void) {
    struct table old = table;
    table.capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
    table.entries = rb_arena_allocate(table.capacity * sizeof *table.entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *entry_of(old.entries[i].key) = old.entries[i];
}

static uint64_t bit_of(uintptr_t address) {
    return UINT64_C(1) << address % LINE;
}

static size_t count_of(uint64_t offsets) {
    return (size_t)__builtin_popcountl(offsets);
}

static size_t room_for(size_t count) {
    return count ? sizeof(void *) << (64 - __builtin_clzl((count - 1) | 1)) : 0;
}

/* The entry's array had room for `old_count` objects, and is to have it for `count`. */
static void refit(struct entry *entry, size_t old_count, size_t count) {
    struct rb_object **old = entry->objects;
    if (room_for(old_count) == room_for(count))
        return;
    entry->objects = count ? rb_arena_borrow(room_for(count)) : NULL;
    for (size_t i = 0; i < RB_MIN(old_count, count); i++)
        entry->objects[i] = old[i];
    if (old_count)
        rb_arena_give_back((void *)old, room_for(old_count));
}

static __attribute__((noinline)) struct rb_object *add(uintptr_t address) {
    if (2 * table.count >= table.capacity)
        enlarge();
    struct rb_object *object = table.spare ?: rb_arena_allocate(sizeof *object);
    table.spare = object->next_spare;
    object->next_spare = NULL;
    object->address = address;

    struct entry *entry = entry_of(key_of(address));
    table.count += !entry->key;
    table.has_heap_keys |= rb_in_heap(address);
    size_t count = count_of(entry->offsets), i = count;
    refit(entry, count, count + 1);
    for (size_t place = count_of(entry->offsets & (bit_of(address) - 1)); i > place; i--)
        entry->objects[i] = entry->objects[i - 1];
    entry->objects[i] = object;
    entry->offsets |= bit_of(address);
    entry->key = key_of(address);
    return object;
}

struct rb_object *rb_object_if_any(uintptr_t address) {
    const struct entry *entry = table.capacity ? entry_of(key_of(address)) : NULL;
    if (!entry || !(entry->offsets & bit_of(address)))
        return NULL;
    return entry->objects[count_of(entry->offsets & (bit_of(address) - 1))];
}

struct rb_object *rb_object_at(uintptr_t address) {
    return rb_object_if_any(address) ?: add(address);
}

/* Later entries move up, so that each can still be found. */
static void remove_entry(struct entry *entry) {
    size_t hole = (size_t)(entry - table.entries), mask = table.capacity - 1;
    for (size_t i = (hole + 1) & mask; table.entries[i].key; i = (i + 1) & mask) {
        if (((i - rb_hash(0, table.entries[i].key)) & mask) >= ((i - hole) & mask)) {
            table.entries[hole] = table.entries[i];
            hole = i;
        }
    }
    table.entries[hole] = (struct entry){0};
    table.count--;
}

static void drop_within(struct entry *entry, uintptr_t start, size_t size) {
    size_t count = count_of(entry->offsets), kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct rb_object *object = entry->objects[i];
        if (object->address - start >= size || !object->stored_at || object->waiters ||
            object->sleepers) {
            entry->objects[kept++] = object;
            continue;
        }
        entry->offsets &= ~bit_of(object->address);
        rb_vclock_free(&object->released);
        *object = (struct rb_object){.next_spare = table.spare};
        table.spare = object;
    }
    refit(entry, count, kept);
}

void rb_drop_atomics(uintptr_t start, size_t size) {
    if (!table.has_heap_keys)
        return;
    if (size / LINE > table.capacity) {
        for (size_t i = 0; i < table.capacity; i++)
            if (table.entries[i].key)
                drop_within(&table.entries[i], start, size);
        return;
    }
    for (uintptr_t line = rb_round_down(start, LINE); line < start + size; line += LINE) {
        struct entry *entry = entry_of(key_of(line));
        if (!entry->key)
            continue;
        drop_within(entry, start, size);
        if (!entry->offsets)
            remove_entry(entry);
    }
}

void rb_objects_forget(void) {
    table = (struct table){0};
}
