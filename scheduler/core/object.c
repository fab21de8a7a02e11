#include "scheduler/core/object.h"

#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"

enum { FIRST_CAPACITY = 16, LINE = 64 };

/* The objects in one line of the heap share an entry, so that a free finds them quickly. */
struct entry {
    uintptr_t key; /* 0: empty */
    struct rb_object *first;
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

static struct rb_object *find_in(const struct entry *entry, uintptr_t address) {
    struct rb_object *object = entry->first;
    while (object && object->address != address)
        object = object->neighbour;
    return object;
}

static __attribute__((noinline)) struct rb_object *add(uintptr_t address) {
    if (2 * table.count >= table.capacity)
        enlarge();
    struct entry *entry = entry_of(key_of(address));
    table.count += !entry->key;
    table.has_heap_keys |= rb_in_heap(address);
    struct rb_object *object = table.spare ?: rb_arena_allocate(sizeof *object);
    table.spare = object->neighbour;
    object->address = address;
    object->neighbour = entry->first;
    *entry = (struct entry){key_of(address), object};
    return object;
}

struct rb_object *rb_object_if_any(uintptr_t address) {
    return table.capacity ? find_in(entry_of(key_of(address)), address) : NULL;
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
    for (struct rb_object **link = &entry->first, *object; (object = *link);) {
        if (object->address - start >= size || !object->stored_at || object->waiters ||
            object->sleepers) {
            link = &object->neighbour;
            continue;
        }
        *link = object->neighbour;
        rb_vclock_free(&object->released);
        *object = (struct rb_object){.neighbour = table.spare};
        table.spare = object;
    }
}

void rb_drop_atomics(uintptr_t start, size_t size) {
    if (!table.has_heap_keys)
        return;
    if (size / LINE > table.capacity) {
        for (size_t i = 0; i < table.capacity; i++)
            drop_within(&table.entries[i], start, size);
        return;
    }
    for (uintptr_t line = rb_round_down(start, LINE); line < start + size; line += LINE) {
        struct entry *entry = entry_of(key_of(line));
        drop_within(entry, start, size);
        if (entry->key && !entry->first)
            remove_entry(entry);
    }
}

void rb_objects_forget(void) {
    table = (struct table){0};
}
