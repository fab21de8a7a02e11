/* The detectors' functions, passed on to ThreadSanitizer. It has its own heap, and checks no
 * bounds. */
#include "scheduler/detect/access.h"
#include "scheduler/detect/order.h"
#include "scheduler/tsan/history.h"
#include "scheduler/tsan/interface.h"
#include "scheduler/tsan/tsan.h"

uint8_t real_atomic8_load(const void *address, int order) __asm__("__real___tsan_atomic8_load");
uint8_t real_atomic8_or(const void *address, uint8_t operand,
                        int order) __asm__("__real___tsan_atomic8_fetch_or");

/* Every thread releases it as it ends. */
static char ended_threads;

/* ---- Accesses ---- */

void rb_tsan_access(const void *address, size_t size, unsigned flags, uintptr_t caller) {
    if (size == 0)
        return;
    if (!(flags & RB_ATOMIC)) {
        (flags & RB_WRITES ? __tsan_write_range_pc : __tsan_read_range_pc)(address, size,
                                                                           caller + 1);
        return;
    }
    /* No atomic hook takes a return address, so the caller gets a frame of its own. */
    real_func_entry((void *)(caller + 1));
    if (flags & RB_WRITES)
        real_atomic8_or(address, 0, __ATOMIC_RELAXED);
    else
        real_atomic8_load(address, __ATOMIC_RELAXED);
    real_func_exit();
}

void rb_tsan_overlook(bool overlook) {
    (overlook ? __tsan_ignore_thread_begin : __tsan_ignore_thread_end)();
}

void rb_check_range(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                    rb_site site) {
    rb_remember_access(self, address, size, site);
    rb_tsan_access((const void *)address, size, flags, rb_code_address(site));
}

/* It sees the new stack or mapping for itself. */
void rb_forget_accesses(uintptr_t address, size_t size) {
    (void)address, (void)size;
}

void rb_shadow_init(void) {}

/* It cannot be made to forget, so all of the past is ordered before what comes. */
void rb_shadow_forget(void) {
    __tsan_acquire(&ended_threads);
}

/* ---- Order ---- */

/* The program's own address, so that an atomic of its own there, such as its test of a static
 * local's guard, meets what we released. A thread or a descriptor has none. */
static void *address_of(struct rb_object *object) {
    return object->address < RB_THREAD_OBJECT(0) ? (void *)object->address : object;
}

void rb_release(struct rb_thread *self, struct rb_object *object) {
    (void)self;
    __tsan_release(address_of(object));
}

void rb_acquire(struct rb_thread *self, struct rb_object *object) {
    (void)self;
    __tsan_acquire(address_of(object));
}

/* Nothing else drops a clock. It would also count as a write, which the caller has already made. */
void rb_order_reset(struct rb_object *object) {
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    __tsan_mutex_destroy(address_of(object), 0);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

/* The carrier's pthread_create orders the two. */
void rb_order_start(struct rb_thread *creator, struct rb_thread *thread) {
    (void)creator, (void)thread;
}

void rb_order_end(struct rb_thread *self) {
    rb_release(self, self->object);
    __tsan_release(&ended_threads);
}

/* For atomics that have no hook: a futex's and libatomic's, whose locks it takes for ordering too.
 */
void rb_order_load(struct rb_thread *self, struct rb_object *object, int order) {
    (void)order;
    rb_acquire(self, object);
}

void rb_order_update(struct rb_thread *self, struct rb_object *object, int order) {
    (void)order;
    rb_release(self, object);
}
