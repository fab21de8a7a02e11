#include "scheduler/step/sleepers.h"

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

void rb_join_sleepers(struct rb_thread *self, struct rb_object *object, uint64_t mask) {
    self->sleep = (struct rb_sleep){.on = object, .address = object->address, .mask = mask};
    *link_to(object, NULL) = self;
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
    rb_leave_sleepers(self);
    return false;
}

uint32_t rb_wake(struct rb_thread *self, struct rb_object *object, uint32_t most, uint64_t mask) {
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
        if (sleeper->next.op == RB_OP_WAKE && sleeper->next.state == RB_THREAD_BLOCKED)
            rb_set_state(sleeper, RB_THREAD_RUNNABLE);
    }
    if (count)
        rb_spin_changed(self);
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
