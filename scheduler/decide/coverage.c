#include "scheduler/decide/coverage.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/modules/module.h"

/* Pairs past the limit go uncounted. */
enum { MAX_PAIRS = 16384, PAIR_SLOTS = 2 * MAX_PAIRS };

/* The set is emptied through the list, which is cheap while pairs are few. */
static struct pairs {
    size_t count;     /* with those of the running schedule */
    size_t committed; /* without */
    struct {
        struct rb_pair_reply sites;
        uint64_t *slot;
    } list[MAX_PAIRS];
    uint64_t set[PAIR_SLOTS];
} * pairs;

static RB_TRAVELS uint64_t order;

void rb_coverage_init(void) {
    pairs = rb_reserve_shared(sizeof *pairs);
}

void rb_coverage_begin(void) {
    order = 0;
    while (pairs->count > pairs->committed)
        *pairs->list[--pairs->count].slot = 0;
}

void rb_coverage_forget(void) {
    pairs->committed = 0;
}

static void pair(struct rb_last_use first, const struct rb_event *then) {
    if (!first.site || first.thread == then->thread)
        return;
    uint64_t key = rb_hash(0, (uint64_t)first.site << 32 | then->site);
    uint64_t *slot = rb_key_slot(pairs->set, PAIR_SLOTS, key);
    if (rb_likely(*slot) || pairs->count == MAX_PAIRS)
        return;
    pairs->list[pairs->count].sites = (struct rb_pair_reply){first.site, then->site};
    pairs->list[pairs->count++].slot = slot;
    *slot = key;
}

/* A point's hash covers all that came before it in its thread and on its object. */
static void touch(struct rb_thread *self, struct rb_object *object, bool writes) {
    struct rb_last_use now = {rb_number(self), self->next.site};
    self->order_hash =
        rb_hash(self->order_hash, object->order_hash + (writes ? object->readers : 0));
    if (object->address < RB_THREAD_OBJECT(0) ||
        object->address >> 60 == RB_DESCRIPTOR_OBJECT(0) >> 60) {
        pair(object->last_write, &self->next);
        if (writes)
            pair(object->last_read, &self->next);
    }
    if (writes) {
        object->order_hash = self->order_hash;
        object->readers = 0;
        object->last_write = now;
        object->last_read.site = 0;
    } else {
        object->readers += self->order_hash;
        object->last_read = now;
    }
}

void rb_cover(struct rb_thread *self) {
    /* How long a thread spun tells no schedules apart. */
    if (self->spin.repeats > RB_RECENT_POINTS)
        return;
    self->order_hash = rb_hash(self->order_hash, rb_portable_site(self->next.site));
    if (self->object)
        touch(self, self->object, self->next.writes);
    for (size_t i = 0; i < self->next.range_count; i++)
        touch(self, rb_object_at((uintptr_t)self->next.ranges[i].start),
              self->next.ranges[i].written);
    order += self->order_hash;
}

uint64_t rb_order_hash(void) {
    return rb_mix(order);
}

bool rb_coverage_commit(void) {
    bool any = pairs->count > pairs->committed;
    for (; pairs->committed < pairs->count; pairs->committed++)
        rb_reply(RB_REPLY_PAIR, &pairs->list[pairs->committed].sites, sizeof(struct rb_pair_reply));
    return any;
}
