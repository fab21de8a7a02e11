#include "scheduler/detect/builtin/stores.h"

#include "scheduler/arch/stubs.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/clock.h"
#include "scheduler/detect/builtin/race.h"

/* A store has *settled*, and every thread sees it, once it has left the ring or is this old. A real
 * machine needs well under a microsecond. */
enum { KEPT_STORES = 256, SETTLING_NS = 100000 };

static struct stores {
    struct rb_store *ring;
    uint32_t last;    /* they are numbered from 1 */
    uint32_t settled; /* so are all up to this one */
} stores;

static struct rb_store *store_numbered(uint32_t number) {
    return &stores.ring[(number - 1) % KEPT_STORES];
}

static bool is_kept(uint32_t number) {
    return number && stores.last - number < KEPT_STORES;
}

static void take_note_of_settling(void) {
    if (rb_likely(!rb_now.stores_have_settled && !rb_was_relayed))
        return;
    stores.settled = stores.last;
    rb_now.stores_have_settled = rb_was_relayed = false;
}

struct rb_store *rb_unsettled_store(uint32_t number, __uint128_t value) {
    take_note_of_settling();
    if (number <= stores.settled || !is_kept(number))
        return NULL;
    struct rb_store *store = store_numbered(number);
    bool holds = store->address && store->new == value &&rb_time() - store->time < SETTLING_NS;
    return holds ? store : NULL;
}

/* Returns false for a size that no instruction has: libatomic takes a lock for those. */
static bool note_size(struct rb_object *object, size_t size) {
    bool fits = size <= RB_LARGEST_KEPT && !(size & (size - 1));
    object->sizes |= fits ? (uint8_t)size : UINT8_MAX;
    return fits;
}

void rb_keep_store(struct rb_thread *self, size_t size, int order, const void *old,
                   const void *new) {
    struct rb_object *object = self->object;
    take_note_of_settling();
    if (!note_size(object, size))
        return;
    __uint128_t replaced = rb_value_at(old, size);
    bool was_stored =
        !is_kept(object->kept_store) || store_numbered(object->kept_store)->new == replaced;
    if (stores.last < KEPT_STORES) {
        stores.ring = rb_arena_grow(stores.ring, stores.last, sizeof *stores.ring);
        stores.ring[stores.last].old_released = (struct rb_vclock){0};
    }
    struct rb_store *store = store_numbered(++stores.last);
    store->address = object->address;
    store->time = rb_time();
    store->old = replaced;
    store->new = rb_value_at(new, size);
    rb_vclock_copy(&store->old_released, &object->released);
    store->old_store = (struct rb_witness){object->stored_by, was_stored ? object->stored_at : 0};
    store->previous = object->kept_store;
    store->seq_cst_event = rb_is_seq_cst(order) ? rb_now.events : 0;
    store->misses = 0;
    store->witness_count = 1;
    store->witnesses[0] = (struct rb_witness){rb_number(self), rb_now.events};
    object->kept_store = stores.last;
}

void rb_witness_store(struct rb_store *store, const struct rb_thread *self, int order) {
    if (rb_is_seq_cst(order) && !store->seq_cst_event)
        store->seq_cst_event = rb_now.events;
    for (size_t i = 0; i < store->witness_count; i++)
        if (store->witnesses[i].thread == rb_number(self))
            return;
    if (store->witness_count == RB_MAX_WITNESSES)
        store->address = 0;
    else
        store->witnesses[store->witness_count++] =
            (struct rb_witness){rb_number(self), rb_now.events};
}

void rb_keep_load(struct rb_thread *self, size_t size, int order) {
    if (note_size(self->object, size) && is_kept(self->object->kept_store))
        rb_witness_store(store_numbered(self->object->kept_store), self, order);
}

bool rb_has_mixed_sizes(uintptr_t address, size_t size) {
    for (uintptr_t at = address - RB_LARGEST_KEPT + 1; at < address + size; at++) {
        const struct rb_object *object = rb_object_if_any(at);
        if (object && object->sizes &&
            (at == address ? object->sizes != size : at + object->sizes > address))
            return true;
    }
    return false;
}

void rb_resume_release_sequence(const struct rb_thread *self, struct rb_object *object) {
    for (uint32_t number = object->kept_store; is_kept(number);) {
        const struct rb_store *store = store_numbered(number);
        if (store->old_store.event && store->old_store.thread == rb_number(self)) {
            if (rb_has_heard_from(&store->old_released, self))
                rb_vclock_copy(&object->released, &store->old_released);
            return;
        }
        number = store->previous;
    }
}

void rb_forget_stores(uintptr_t address, size_t size) {
    take_note_of_settling();
    for (uint32_t number = stores.last; number > stores.settled && is_kept(number); number--)
        if (store_numbered(number)->address - address < size)
            store_numbered(number)->address = 0;
}
