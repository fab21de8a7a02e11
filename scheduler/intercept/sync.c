#include "scheduler/intercept/sync.h"

#include "scheduler/detect/access.h"
#include "scheduler/detect/order.h"
#include "scheduler/worker/start.h"

static void rewrite(struct rb_thread *self, void *object, size_t size, const char *verb,
                    rb_site site) {
    rb_step(self, RB_OP_OTHER, (uintptr_t)object, site);
    rb_spin_changed(self);
    rb_check_heap_range(self, (uintptr_t)object, size, verb);
    if (!rb_is_prebuilt(site))
        rb_check_range(self, (uintptr_t)object, 1, RB_WRITES, site);
}

void rb_sync_init(struct rb_thread *self, void *object, size_t size, rb_site site) {
    rewrite(self, object, size, "initialises", site);
    rb_detect_waiters(self, (uintptr_t)object, size, RB_MISUSE, "initialises", site);
    rb_order_reset(self->object);
}

void rb_sync_destroy(struct rb_thread *self, void *object, size_t size, rb_site site) {
    rewrite(self, object, size, "destroys", site);
    rb_detect_waiters(self, (uintptr_t)object, size, RB_MISUSE, "destroys", site);
    rb_order_reset(self->object);
}

void rb_refuse_hidden_wait(const char *function, uintptr_t caller) {
    if (rb_controlled)
        rb_refuse("%s calls %s %s, where no other thread can run; wait outside it",
                  rb_module_name(rb_site_at(caller)), function,
                  rb_now.thread ? "inside an opaque call" : "in a library's constructor");
}
