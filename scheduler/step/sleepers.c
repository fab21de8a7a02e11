#include "scheduler/step/sleepers.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/core/family.h"
#include "scheduler/core/runnable.h"
#include "scheduler/decide/choice.h"
#include "scheduler/decide/spin.h"
#include "scheduler/step/step.h"

static struct rb_thread **link_to(struct rb_object *object, const struct rb_thread *sleeper) {
    struct rb_thread **link = &object->sleepers;
    while (*link != sleeper)
        link = &(*link)->sleep.next;
    return link;
}

/* Processes may map one page at different addresses, so wakes there are counted by their place in
 * the page. All sleepers elsewhere then wake, which their callers must allow for anyway. */
static uint32_t *wakes_at(uintptr_t address) {
    static RB_TABLE_TRAVELS uint32_t counts[RB_PAGE / sizeof(uint32_t)];
    return &counts[address % RB_PAGE / sizeof(uint32_t)];
}

void rb_join_sleepers(struct rb_thread *self, struct rb_object *object, uint64_t mask) {
    /* This is a signal's handler, and the wait that it interrupts will seem to have been woken. */
    if (rb_unlikely(self->sleep.on))
        rb_leave_sleepers(self);
    self->sleep = (struct rb_sleep){.on = object, .address = object->address, .mask = mask};
    if (rb_unlikely(rb_family.count))
        self->sleep.wakes_elsewhere = *wakes_at(object->address);
    *link_to(object, NULL) = self;
}

void rb_hear_wakes_of_others(struct rb_thread *thread) {
    if (thread->sleep.on && thread->next.state != RB_THREAD_FINISHED &&
        rb_others_share(thread->sleep.address) &&
        thread->sleep.wakes_elsewhere != *wakes_at(thread->sleep.address))
        rb_leave_sleepers(thread);
}

void rb_leave_sleepers(struct rb_thread *sleeper) {
    *link_to(sleeper->sleep.on, sleeper) = sleeper->sleep.next;
    sleeper->sleep.on = NULL;
}

bool rb_was_woken(const struct rb_thread *thread) {
    return !thread->sleep.on;
}

bool rb_sleep(struct rb_thread *self, const struct rb_wait *wait, uint64_t deadline, rb_site site) {
    rb_announce(self, RB_OP_WAKE, self->sleep.address, site);
    if (rb_point_when(self, wait, deadline))
        return true;
    if (rb_was_woken(self))
        return true;
    rb_leave_sleepers(self);
    return false;
}

uint32_t rb_wake(struct rb_thread *self, struct rb_object *object, uint32_t most, uint64_t mask) {
    if (rb_others_share(object->address))
        ++*wakes_at(object->address);
    uint32_t matching = 0;
    for (struct rb_thread *sleeper = object->sleepers; sleeper; sleeper = sleeper->sleep.next)
        matching += (sleeper->sleep.mask & mask) != 0;

    uint32_t count = RB_MIN(most, matching);
    for (uint32_t woken = 0; woken < count; woken++) {
        uint32_t skip = most < matching ? rb_choose(self, RB_CHOICE_WAITER, matching - woken) : 0;
        struct rb_thread *sleeper = object->sleepers;
        while (sleeper && (!(sleeper->sleep.mask & mask) || skip-- > 0))
            sleeper = sleeper->sleep.next;
        if (!sleeper)
            break;
        rb_leave_sleepers(sleeper);
        if (sleeper->next.state == RB_THREAD_BLOCKED && sleeper->wait.kind->ready == rb_was_woken)
            rb_set_state(sleeper, RB_THREAD_RUNNABLE);
    }
    if (count) {
        rb_settle_stores();
        rb_spin_changed(self);
    }
    return count;
}

uint32_t rb_requeue(struct rb_object *from, struct rb_object *to, uint32_t most, uint64_t mask) {
    uint32_t count = 0;
    for (struct rb_thread *sleeper = from->sleepers, *next; sleeper && count < most;
         sleeper = next) {
        next = sleeper->sleep.next;
        if (!(sleeper->sleep.mask & mask))
            continue;
        count++;
        if (from == to)
            continue;
        rb_leave_sleepers(sleeper);
        sleeper->sleep.on = to;
        /* The first word may now be freed. */
        sleeper->address = sleeper->sleep.address = to->address;
        sleeper->sleep.next = NULL;
        *link_to(to, NULL) = sleeper;
    }
    return count;
}
