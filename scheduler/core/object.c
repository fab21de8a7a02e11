#include "scheduler/core/object.h"

#include "scheduler/base/lifetime.h"

enum { FIRST_CAPACITY = 32 };

/* Open addressing, at most half full. */
static struct table {
    struct rb_object **slots;
    size_t capacity;
    size_t count;
} table;

static struct rb_object **slot_of(uintptr_t address) {
    size_t i = rb_hash(0, address) & (table.capacity - 1);
    while (table.slots[i] && table.slots[i]->address != address)
        i = (i + 1) & (table.capacity - 1);
    return &table.slots[i];
}

static void enlarge(void) {
    struct table old = table;
    table.capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
    table.slots = rb_arena_allocate(table.capacity * sizeof(void *));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i])
            *slot_of(old.slots[i]->address) = old.slots[i];
}

struct rb_object *rb_object_at(uintptr_t address) {
    if (rb_unlikely(2 * table.count >= table.capacity))
        enlarge();
    struct rb_object **slot = slot_of(address);
    if (rb_unlikely(!*slot)) {
        *slot = rb_arena_allocate(sizeof **slot);
        (*slot)->address = address;
        table.count++;
    }
    return *slot;
}

const struct rb_object *rb_object_if_any(uintptr_t address) {
    return table.capacity ? *slot_of(address) : NULL;
}

void rb_objects_forget(void) {
    table = (struct table){0};
}
