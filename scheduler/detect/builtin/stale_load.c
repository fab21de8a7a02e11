/* Which old stores a load may read, by RC11 (Lahav et al., PLDI 2017) and by C++20 where that is
 * stricter. The stores to an object, and all seq_cst operations, are in the order in which they
 * ran.
 *
 * A load goes back from the newest store until it meets one that it must not miss. The *witnesses*
 * of a store are the store itself and the loads that have read it. It must not be missed if
 *   1. a witness happens before the load (coherence);
 *   2. the load is seq_cst, and a witness is seq_cst too or happens before a seq_cst fence;
 *   3. a seq_cst fence happens before the load, and such a witness or fence came before that one.
 * So a seq_cst access is no fence: an acquire load may miss a seq_cst store. */
#include "scheduler/base/channel.h"
#include "scheduler/decide/stale_aim.h"
#include "scheduler/detect/builtin/race.h"
#include "scheduler/detect/builtin/seq_cst.h"
#include "scheduler/detect/builtin/stores.h"
#include "scheduler/report/names.h"
#include "scheduler/report/observe.h"

/* After so many misses every thread sees a store, so a loop that polls it while it works ends. */
enum { MOST_MISSES = 8, MOST_OLD_STORES = 15 };

static bool must_see(const struct rb_thread *self, const struct rb_store *store, int order) {
    const struct rb_fence *fence = rb_is_seq_cst(order) ? rb_last_fence() : rb_fence_before(self);
    uint32_t place_in_order = rb_is_seq_cst(order) ? rb_now.events : fence->event;
    for (const struct rb_witness *witness = store->witnesses;
         witness < store->witnesses + store->witness_count; witness++)
        if (rb_happens_before(witness->thread, witness->event, self) ||
            witness->event <= rb_vclock_get(&fence->fenced, rb_columns[witness->thread]))
            return true;
    return (store->seq_cst_event && store->seq_cst_event < place_in_order) ||
           store->misses == MOST_MISSES;
}

/* Lists the stores whose replaced value the load may read, newest first. Returns their number. */
static uint32_t find_missable(const struct rb_thread *self, size_t size, int order,
                              const void *unwanted, struct rb_store *missable[MOST_OLD_STORES]) {
    uint32_t count = 0;
    for (struct rb_store *store = rb_unsettled_store(
             self->object->kept_store, rb_value_at((const void *)self->address, size));
         store && count < MOST_OLD_STORES && !must_see(self, store, order);
         store = rb_unsettled_store(store->previous, store->old))
        if (!unwanted || store->old != rb_value_at(unwanted, size))
            missable[count++] = store;
    return count && !rb_has_mixed_sizes(self->address, size) ? count : 0;
}

static struct rb_stale_part part_of(struct rb_witness witness, __uint128_t value) {
    struct rb_stale_part part = {(uint64_t)value, .event = witness.event};
    memcpy(part.thread_name, rb_thread_name(rb_thread_numbered(witness.thread)).text,
           sizeof part.thread_name);
    return part;
}

static void tell_of(const struct rb_thread *self, size_t size, struct rb_choice choice,
                    const struct rb_store *missed) {
    struct rb_stale_reply reply = {
        choice,
        rb_public_address(self->address),
        size,
        .load = part_of((struct rb_witness){rb_number(self), rb_now.events}, missed->old),
        .read = part_of(missed->old_store, missed->old),
        .missed = part_of(missed->witnesses[0], missed->new),
    };
    rb_reply(RB_REPLY_STALE_LOAD, &reply, sizeof reply);
}

bool rb_load_old_store(struct rb_thread *self, size_t size, int order, const void *unwanted,
                       void *found) {
    const struct rb_object *object = self->object;
    if (size > RB_LARGEST_KEPT || rb_happens_before(object->stored_by, object->stored_at, self) ||
        !rb_is_aimed_at(self))
        return false;
    struct rb_store *missable[MOST_OLD_STORES];
    uint32_t count = find_missable(self, size, order, unwanted, missable);
    struct rb_choice choice = count ? rb_choose_staleness(self, count + 1) : (struct rb_choice){0};
    if (!choice.value)
        return false;

    struct rb_store *missed = missable[choice.value - 1];
    missed->misses++;
    struct rb_store *read = rb_unsettled_store(missed->previous, missed->old);
    if (read)
        rb_witness_store(read, self, order);
    if (rb_observe_wants_stale_loads())
        tell_of(self, size, choice, missed);
    rb_detect_load(self, &missed->old_released, size, order);
    memcpy(found, &missed->old, size);
    return true;
}
