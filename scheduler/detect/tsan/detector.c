/* detector.h, passed on to ThreadSanitizer. It has its own heap, and checks no bounds. */
#include "scheduler/detect/detector.h"
#include "scheduler/detect/tsan/interface.h"
#include "scheduler/report/finding.h"

#include <dlfcn.h>

uint8_t real_atomic8_load(const void *address, int order) __asm__("__real___tsan_atomic8_load");
uint8_t real_atomic8_or(const void *address, uint8_t operand,
                        int order) __asm__("__real___tsan_atomic8_fetch_or");

/* Every thread releases it as it ends. */
static char ended_threads;

const struct rb_hello rb_hello RB_MARKER = {RB_PROTOCOL_VERSION, .tsan = 1};

void *rb_detector_interceptor(const char *name) {
    /* Its setjmp keeps the plain name, and ours is a wrap. */
    if (strstr(name, "setjmp"))
        return dlsym(RTLD_DEFAULT, name);
    char symbol[RB_NAME_SIZE * 2] = "__interceptor_";
    memcpy(symbol + strlen(symbol), name, strnlen(name, RB_NAME_SIZE));
    return dlsym(RTLD_DEFAULT, symbol);
}

/* clang links its runtime just after the entry point, and just before this library. */
bool rb_is_own_code(rb_site site) {
    extern const char entry_point[] __asm__("_start");
    return site >= (uintptr_t)entry_point && site < (uintptr_t)rb_code_end;
}

void rb_detector_check_module(const struct rb_module *module) {
    if (module->first_site && rb_imports(&module->elf, "__tsan_func_entry"))
        rb_warn_of(
            "unseen-accesses",
            "%s was linked without --tsan, so its accesses and atomics are not scheduled; link "
            "it with 'racebench cc --tsan'",
            module->name);
}

/* It describes the blocks of its own reports. */
bool rb_describe_heap(struct rb_finding *finding RB_UNUSED, uintptr_t address RB_UNUSED,
                      const char *name RB_UNUSED) {
    return false;
}

bool rb_detector_accept_run(void) {
    return true;
}

/* It sees a new stack or mapping for itself, and restore isolation needs fibers. */
RB_NO_EFFECT(rb_detector_init)
RB_NO_EFFECT(rb_detector_begin)
RB_NO_EFFECT(rb_detector_finish)
RB_NO_EFFECT(rb_note_long_schedule)
RB_NO_EFFECT(rb_detector_extents)
RB_NO_EFFECT(rb_detector_rewind)
RB_NO_EFFECT(rb_forget_accesses)
RB_NO_EFFECT(rb_check_usable)
RB_NO_EFFECT(rb_guard_opaque_call)
RB_NO_EFFECT(rb_check_opaque_call)

/* ---- Accesses ---- */

void rb_hidden_access(const void *address, size_t size, unsigned flags, uintptr_t caller) {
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

void rb_detector_overlook(bool overlook) {
    (overlook ? __tsan_ignore_thread_begin : __tsan_ignore_thread_end)();
}

void rb_check_range(struct rb_thread *self, uintptr_t address, size_t size, unsigned flags,
                    rb_site site) {
    rb_remember_access(self, address, size, site);
    rb_hidden_access((const void *)address, size, flags, rb_code_address(site));
}

bool rb_count_if_checked(uintptr_t caller RB_UNUSED, uintptr_t address RB_UNUSED,
                         size_t size RB_UNUSED, unsigned flags RB_UNUSED) {
    return false;
}

void rb_detect_use(struct rb_thread *self, size_t size RB_UNUSED, const char *verb RB_UNUSED) {
    /* A prebuilt library may order its uses with atomics that no hook sees. */
    if (!rb_is_prebuilt(self->next.site))
        rb_check_range(self, self->address, 1, RB_ATOMIC, self->next.site);
}

/* It cannot be made to forget, so all of the past is ordered before what comes. */
void rb_detector_snapshot(void) {
    __tsan_acquire(&ended_threads);
}

/* ---- Order ---- */

/* The program's own address, so that an atomic of its own there, such as its test of a static
 * local's guard, meets what we released. A thread, a descriptor or a side record has none. */
static void *address_of(struct rb_object *object) {
    return object->address < RB_THREAD_OBJECT(0) ? (void *)object->address : object;
}

void rb_release(struct rb_thread *self RB_UNUSED, struct rb_object *object) {
    __tsan_release(address_of(object));
}

void rb_acquire(struct rb_thread *self RB_UNUSED, struct rb_object *object) {
    __tsan_acquire(address_of(object));
}

/* Nothing else drops a clock. It would also count as a write, which the caller has already made. */
void rb_order_reset(struct rb_object *object) {
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    __tsan_mutex_destroy(address_of(object), 0);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

/* The carrier's pthread_create orders the two. */
RB_NO_EFFECT(rb_order_start)
RB_NO_EFFECT(rb_order_fence)
RB_NO_EFFECT(rb_keep_store)
RB_NO_EFFECT(rb_keep_load)

bool rb_load_old_store(struct rb_thread *self RB_UNUSED, size_t size RB_UNUSED, int order RB_UNUSED,
                       const void *unwanted RB_UNUSED, void *found RB_UNUSED) {
    return false;
}

void rb_order_end(struct rb_thread *self) {
    rb_release(self, self->object);
    __tsan_release(&ended_threads);
}

/* Only for those that have no hook: a futex's, and libatomic's, whose locks it takes for order. */
void rb_detect_atomic(struct rb_thread *self, struct rb_object *object, size_t size, enum rb_op op,
                      int order RB_UNUSED) {
    if (op != RB_OP_STORE)
        rb_acquire(self, object);
    if (!rb_is_prebuilt(self->next.site))
        rb_check_range(self, object->address, size,
                       op == RB_OP_LOAD ? RB_ATOMIC : RB_ATOMIC | RB_WRITES, self->next.site);
    if (op != RB_OP_LOAD)
        rb_release(self, object);
}

void rb_hidden_acquire(void *address) {
    __tsan_acquire(address);
}

void rb_hidden_release(void *address) {
    __tsan_release(address);
}
