/* malloc and its kin, and C++'s new and delete. */
#include "scheduler/decide/choice.h"
#include "scheduler/detect/builtin/heap_check.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/report/observe.h"

#include <malloc.h>
#include <stdlib.h>

/* calloc writes its block. A larger one is likely to be sparse, and should get no shadow. */
#define CHECKED_ZEROS RB_MIB

/* The loader allocates before RB_REAL can work. */
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *pointer, size_t size) __asm__("__libc_realloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void libc_free(void *pointer) __asm__("__libc_free");

static bool has_own_heap(void) {
    return rb_is_controlled() || rb_process.mode == RB_MODE_FORKED;
}

static rb_site site_of(uintptr_t caller) {
    return rb_self ? rb_site_at(caller) : 0;
}

/* The C library allocates for printf and its kin, which a handler may call as on Linux. */
static void check_outside_handler(const char *verb, rb_site site) {
    if (rb_unlikely(rb_self && rb_self->signals.asynchronous) &&
        rb_sees_calls_from(rb_code_address(site)))
        rb_fail_in_handler(rb_self, verb, site);
}

static bool fails(rb_site site) {
    return rb_unlikely(rb_config.faults) && rb_self && !rb_is_prebuilt(site) &&
           !rb_is_own_code(site) && rb_call_fails(rb_self, RB_FAULT_ALLOCATION);
}

static void *allocate(size_t size, size_t alignment, bool zeroed, uintptr_t caller) {
    if (!has_own_heap())
        return zeroed      ? libc_calloc(1, size)
               : alignment ? libc_memalign(alignment, size)
                           : libc_malloc(size);
    rb_site site = site_of(caller);
    if (rb_unlikely(rb_now.observed) && site)
        rb_observe_site(site);
    check_outside_handler("allocates", site);
    void *block = fails(site) ? NULL : rb_heap_allocate(rb_self, size, alignment, zeroed, site);
    if (!block)
        errno = ENOMEM;
    else if (zeroed && rb_self && !rb_is_prebuilt(site))
        rb_check_range(rb_self, (uintptr_t)block, RB_MIN(size, CHECKED_ZEROS), RB_WRITES, site);
    return block;
}

/* Only instrumented code's free is an event, and a write to the whole block. */
static struct rb_block *await_free(void *pointer, rb_site site) {
    struct rb_thread *self = rb_self;
    uintptr_t address = (uintptr_t)pointer;
    check_outside_handler("frees", site);
    bool is_event = self && !rb_is_prebuilt(site);
    if (is_event) {
        const struct rb_block *block = rb_block_at(address);
        rb_access_event(self, RB_OP_FREE, address, block ? block->size : 1, site);
    } else if (self && rb_unlikely(rb_now.observed)) {
        rb_observe_site(site);
    }
    struct rb_block *block = rb_check_free(address, site);
    if (is_event)
        rb_check_range(self, address, block->size, RB_WRITES | RB_FREES, site);
    if (self)
        rb_detect_waiters(self, address, block->size, RB_USE_AFTER_FREE, "frees", site);
    return block;
}

static void release(void *pointer, uintptr_t caller) {
    if (!rb_in_heap((uintptr_t)pointer) || !has_own_heap()) {
        libc_free(pointer);
        return;
    }
    rb_site site = site_of(caller);
    rb_heap_release(rb_self, await_free(pointer, site), site);
}

static void *resize(void *pointer, size_t size, uintptr_t caller) {
    if (!pointer)
        return allocate(size, 0, false, caller);
    if (!rb_in_heap((uintptr_t)pointer) || !has_own_heap())
        return libc_realloc(pointer, size);
    rb_site site = site_of(caller);
    struct rb_block *block = await_free(pointer, site);
    if (rb_heap_resize(block, size))
        return pointer;
    void *moved = size ? allocate(size, 0, false, caller) : NULL;
    if (moved)
        memcpy(moved, pointer, RB_MIN(size, block->size));
    if (moved || size == 0)
        rb_heap_release(rb_self, block, site);
    return moved;
}

static size_t product(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

static void *allocate_aligned(size_t alignment, size_t size, uintptr_t caller) {
    size_t power = sizeof(void *);
    while (power && power < alignment)
        power *= 2;
    return power ? allocate(size, power, false, caller) : (errno = EINVAL, NULL);
}

RB_INTERCEPTOR void *malloc(size_t size) {
    return allocate(size, 0, false, RB_CALLER_ADDRESS);
}

static void *our_malloc(size_t size)
    __attribute__((alias("malloc"), malloc, nothrow, alloc_size(1)));

static __attribute__((constructor)) void warn_if_replaced(void) {
    void *(*volatile linked)(size_t) = malloc;
    if (rb_is_controlled() && linked != our_malloc)
        rb_warn_of("heap", "the program has a malloc of its own, so its heap is unchecked: no use "
                           "after free or overflow is found; link it without that allocator");
}

RB_INTERCEPTOR void *calloc(size_t count, size_t size) {
    return allocate(product(count, size), 0, true, RB_CALLER_ADDRESS);
}

RB_INTERCEPTOR void *realloc(void *pointer, size_t size) {
    return resize(pointer, size, RB_CALLER_ADDRESS);
}

RB_INTERCEPTOR void *reallocarray(void *pointer, size_t count, size_t size) {
    return resize(pointer, product(count, size), RB_CALLER_ADDRESS);
}

RB_INTERCEPTOR void free(void *pointer) {
    release(pointer, RB_CALLER_ADDRESS);
}

/* Their other arguments mean nothing here. glibc's own sized forms would hide their caller. */
#define FREEING(symbol)                                                                            \
    RB_DEFINE_AS(#symbol, void, define_##symbol, void *pointer) {                                  \
        release(pointer, RB_CALLER_ADDRESS);                                                       \
    }

FREEING(free_sized)
FREEING(free_aligned_sized)

RB_INTERCEPTOR void *aligned_alloc(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, RB_CALLER_ADDRESS);
}

RB_INTERCEPTOR void *memalign(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, RB_CALLER_ADDRESS);
}

RB_INTERCEPTOR void *valloc(size_t size) {
    return allocate_aligned(RB_PAGE, size, RB_CALLER_ADDRESS);
}

RB_INTERCEPTOR void *pvalloc(size_t size) {
    return allocate_aligned(RB_PAGE, RB_MAX(rb_round_up(size, RB_PAGE), size), RB_CALLER_ADDRESS);
}

RB_INTERCEPTOR int posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *block = allocate_aligned(alignment, size, RB_CALLER_ADDRESS);
    if (!block)
        return ENOMEM;
    rb_access_for(RB_CALLER_ADDRESS, result, sizeof *result, RB_WRITES);
    *result = block;
    return 0;
}

RB_INTERCEPTOR size_t malloc_usable_size(void *pointer) {
    const struct rb_block *block = has_own_heap() ? rb_block_at((uintptr_t)pointer) : NULL;
    return block ? block->size : RB_REAL(malloc_usable_size)(pointer);
}

/* Only the single-object forms are defined. libstdc++'s array, sized and nothrow forms jump to
 * these, so the caller is still the program, and a program that replaces these replaces all. */
static void *new_or_throw(size_t size, size_t alignment, uintptr_t caller) {
    extern void (*get_new_handler(void))(void) __asm__("_ZSt15get_new_handlerv")
        __attribute__((weak));
    extern void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv") __attribute__((weak));
    for (;;) {
        void *block = allocate(size, alignment, false, caller);
        if (block)
            return block;
        if (get_new_handler && get_new_handler())
            get_new_handler()();
        else
            (throw_bad_alloc ? throw_bad_alloc : abort)();
    }
}

RB_DEFINE_AS("_Znwm", void *, operator_new, size_t size) {
    return new_or_throw(size, 0, RB_CALLER_ADDRESS);
}

RB_DEFINE_AS("_ZnwmSt11align_val_t", void *, operator_new_aligned, size_t size, size_t alignment) {
    return new_or_throw(size, alignment, RB_CALLER_ADDRESS);
}

FREEING(_ZdlPv)
FREEING(_ZdlPvSt11align_val_t)
