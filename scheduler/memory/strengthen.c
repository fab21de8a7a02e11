#include "scheduler/memory/strengthen.h"

#include "scheduler/base/channel.h"
#include "scheduler/core/now.h"
#include "scheduler/detect/orders.h"

#include <stdlib.h>

static struct experiment {
    const struct rb_atomic_order *orders;
    uint32_t count;
    bool lists;
} experiment;

void rb_strengthen_begin(const struct rb_atomic_order *orders, uint32_t count, bool lists) {
    experiment = (struct experiment){orders, count, lists};
    rb_now.keeps_stores |= count > 0 || lists;
}

static int compare_keys(const void *left, const void *right) {
    uint64_t a = ((const struct rb_atomic_order *)left)->key,
             b = ((const struct rb_atomic_order *)right)->key;
    return (a > b) - (a < b);
}

static int join(int order, int other) {
    static const int orders[2][2] = {{__ATOMIC_RELAXED, __ATOMIC_RELEASE},
                                     {__ATOMIC_ACQUIRE, __ATOMIC_ACQ_REL}};
    return rb_is_seq_cst(other) ? other
                                : orders[rb_acquires(order) || rb_acquires(other)]
                                        [rb_releases(order) || rb_releases(other)];
}

static struct rb_atomic_order order_of(const struct rb_thread *self, int order) {
    return (struct rb_atomic_order){rb_hash_place(self->next.site, self->next.context),
                                    (uint32_t)order & RB_ORDER_MASK, rb_now.events};
}

void rb_list_order(const struct rb_thread *self, int order) {
    if (rb_likely(!experiment.lists) || rb_is_seq_cst(order))
        return;
    struct rb_atomic_order own = order_of(self, order);
    rb_reply(RB_REPLY_ORDER, &own, sizeof own);
}

int rb_strengthened(const struct rb_thread *self, int order) {
    if (rb_likely(!experiment.count) || rb_is_seq_cst(order))
        return order;
    struct rb_atomic_order own = order_of(self, order);
    const struct rb_atomic_order *given =
        bsearch(&own, experiment.orders, experiment.count, sizeof own, compare_keys);
    return given ? join(order, (int)given->order) : order;
}
