#include "scheduler/intercept/sync/sync.h"

void rb_sync_rewrite(struct rb_thread *self, void *object, size_t size, const char *verb,
                     rb_site site) {
    rb_step(self, RB_OP_OTHER, (uintptr_t)object, site);
    rb_spin_changed(self);
    rb_check_usable(self, (uintptr_t)object, size, verb);
    if (!rb_is_prebuilt(site))
        rb_check_range(self, (uintptr_t)object, 1, RB_WRITES, site);
    rb_detect_waiters(self, (uintptr_t)object, size, RB_MISUSE, verb, site);
    rb_order_reset(self->object);
}

void rb_refuse_hidden_wait(const char *function, uintptr_t caller) {
    if (rb_is_controlled())
        rb_refuse("%s calls %s %s, where no other thread can run; wait outside it",
                  rb_module_name(rb_site_at(caller)), function,
                  rb_is_scheduling() ? "inside an opaque call" : "in a library's constructor");
}

void rb_note_locked(struct rb_thread *self, const void *lock, uint32_t *node) {
    struct rb_held held = {(uintptr_t)lock, self->next.site, rb_now.events, NULL};
    held.node = node;
    if (rb_unlikely(rb_now.checks_lock_order) && self->locks.count && node &&
        self->next.op != RB_OP_TRY_LOCK)
        rb_note_lock_order(self, &held);
    if (self->locks.count == RB_MAX_HELD)
        self->locks.unlisted++;
    else
        self->locks.held[self->locks.count++] = held;
}

bool rb_note_unlocked(struct rb_thread *self, const void *lock) {
    for (uint32_t i = self->locks.count; i > 0; i--) {
        if (self->locks.held[i - 1].address == (uintptr_t)lock) {
            self->locks.held[i - 1] = self->locks.held[--self->locks.count];
            return true;
        }
    }
    if (!self->locks.unlisted)
        return false;
    self->locks.unlisted--;
    return true;
}
