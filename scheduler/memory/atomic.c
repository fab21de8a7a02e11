/* What atomics and fences do only while stores are kept. */
#include "scheduler/memory/atomic.h"

#include "scheduler/memory/strengthen.h"

static bool search_is_systematic;

void rb_atomics_begin(bool is_systematic) {
    search_is_systematic = is_systematic;
}

/* A fence conflicts with every seq_cst operation, and two loads do if they are of one object.
 * Only a systematic search needs more than the fences. */
void rb_announce_order(struct rb_thread *self, int order) {
    static const char fences;
    if ((!search_is_systematic && self->next.op != RB_OP_FENCE) || self->next.range_count ||
        !rb_is_seq_cst(rb_strengthened(self, order)))
        return;
    self->seq_cst_ranges[0] = (struct rb_range){&fences, 1, self->next.op == RB_OP_FENCE};
    self->seq_cst_ranges[1] = (struct rb_range){(const void *)~self->next.object, 1, true};
    self->next.ranges = self->seq_cst_ranges;
    self->next.range_count = self->next.op == RB_OP_LOAD ? 2 : 1;
}

bool rb_settle_among_stores(struct rb_thread *self, size_t size, struct rb_atomic atomic) {
    rb_list_order(self, atomic.order);
    atomic.order = rb_strengthened(self, atomic.order);
    if (atomic.expected) {
        rb_list_order(self, atomic.failure_order);
        atomic.failure_order = rb_strengthened(self, atomic.failure_order);
    }
    /* Order that the program has told the detector to overlook holds all the same. */
    if (self->ignores.sync)
        rb_settle_stores();
    int load_order = atomic.expected ? atomic.failure_order : atomic.order;
    if (!atomic.found || !rb_load_old_store(self, size, load_order, atomic.expected, atomic.found))
        return rb_settle_on_newest(self, size, atomic, true);
    rb_spin_missed(self);
    if (atomic.expected)
        rb_event_failed(self);
    return !atomic.expected;
}

void rb_pass_fence(struct rb_thread *self, int order, uintptr_t caller) {
    rb_await_atomic(self, RB_OP_FENCE, NULL, 0, order, caller);
    rb_list_order(self, order);
    rb_order_fence(self, rb_strengthened(self, order));
}
