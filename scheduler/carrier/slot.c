#include "scheduler/carrier/slot.h"

#include "scheduler/arch/sync_layout.h"
#include "scheduler/core/layout.h"
#include "scheduler/core/system.h"
#include "scheduler/report/channel.h"

#include <dlfcn.h>
#include <pthread.h>

enum { CARRIER_FRAMES = 32 * 1024, MAX_CONTROL_WORDS = 512 };
#define USUAL_STACK (8 * RB_MIB)
#define LARGEST_STACK (30 * RB_MIB)

/* glibc keeps the shape of a thread to itself, but tells debuggers and sanitizers this much. */
static struct {
    size_t thread_data_size; /* static thread-local storage and the control block */
    size_t alignment;
    size_t control_size;
    ptrdiff_t rseq_offset; /* from the control block: inside it, or since glibc 2.41 below it */
    void *(*allocate_tls)(void *control_block);
} glibc;

/* The first thread's control block before anything has used it: the model for a fiber's. */
static struct {
    uintptr_t handle;
    uintptr_t words[MAX_CONTROL_WORDS];
    size_t self_pointers[MAX_CONTROL_WORDS];
    size_t self_pointer_count;
} model;

/* Mappings outlive a restore, so their record must. */
static size_t *mapped_stack_size;

void rb_slots_init(void) {
    void (*static_info)(size_t *, size_t *) =
        (void (*)(size_t *, size_t *))dlsym(RTLD_DEFAULT, "_dl_get_tls_static_info");
    const uint32_t *control_size = dlsym(RTLD_DEFAULT, "_thread_db_sizeof_pthread");
    glibc.allocate_tls = (void *(*)(void *))dlsym(RTLD_DEFAULT, "_dl_allocate_tls");
    if (!static_info || !control_size || !glibc.allocate_tls || *control_size > sizeof model.words)
        rb_refuse("this C library is not supported; racebench needs glibc 2.34 or later");
    static_info(&glibc.thread_data_size, &glibc.alignment);
    glibc.control_size = *control_size;
    const ptrdiff_t *rseq_offset = dlsym(RTLD_DEFAULT, "__rseq_offset");
    glibc.rseq_offset = rseq_offset ? *rseq_offset : 0;
    if (glibc.thread_data_size > LARGEST_STACK - USUAL_STACK)
        rb_refuse("the program has more than the limit of %d MiB of thread-local variables",
                  (int)((LARGEST_STACK - USUAL_STACK) >> 20));

    model.handle = pthread_self();
    memcpy(model.words, (void *)model.handle, glibc.control_size);
    for (size_t i = 0; i < glibc.control_size / sizeof(uintptr_t); i++)
        if (model.words[i] - model.handle < glibc.control_size)
            model.self_pointers[model.self_pointer_count++] = i;
    if (model.handle != (uintptr_t)__builtin_thread_pointer() ||
        glibc.control_size >= glibc.thread_data_size)
        rb_refuse_layout("threads");
    mapped_stack_size = rb_reserve(RB_MAX_LIVE_THREADS * sizeof *mapped_stack_size, false);
}

/* Slots are staggered, or the tops of all stacks would share one set of each cache. */
static uintptr_t slot_top(uint32_t slot) {
    return RB_SLOTS_BASE + (slot + 1) * RB_SLOT_SIZE - slot % 64 * (3 * RB_PAGE + 320UL);
}

uintptr_t rb_slot_handle(uint32_t slot) {
    return rb_round_down(slot_top(slot) - glibc.control_size, glibc.alignment);
}

struct rb_extent rb_slot_thread_data(uint32_t slot) {
    uintptr_t end = rb_slot_handle(slot) + glibc.control_size;
    return (struct rb_extent){end - glibc.thread_data_size, end};
}

uintptr_t rb_slot_stack_top(uint32_t slot) {
    return rb_round_down(rb_slot_thread_data(slot).start - CARRIER_FRAMES, 64);
}

struct rb_extent rb_slot_memory(uint32_t slot, size_t stack_size) {
    return (struct rb_extent){rb_round_down(rb_slot_stack_top(slot) - stack_size, RB_PAGE),
                              slot_top(slot)};
}

uint32_t rb_slot_at(uintptr_t address) {
    bool inside = address >= RB_SLOTS_BASE && address < RB_SLOTS_END;
    return inside ? (uint32_t)((address - RB_SLOTS_BASE) / RB_SLOT_SIZE) : RB_NONE;
}

/* Not from the resource limit, which differs from machine to machine. */
size_t rb_main_stack_size(void) {
    return LARGEST_STACK - rb_round_down(glibc.thread_data_size, RB_MIB);
}

size_t rb_slot_prepare(uint32_t slot, size_t stack_size) {
    if (stack_size > rb_main_stack_size())
        rb_warn("a thread asks for %zu MiB of stack and gets the limit of %zu MiB; if it overflows "
                "that, the crash is not the program's fault",
                stack_size >> 20, rb_main_stack_size() >> 20);
    stack_size = RB_MIN(RB_MAX(stack_size, USUAL_STACK), rb_main_stack_size());
    size_t had = mapped_stack_size[slot];
    if (had < stack_size) {
        uintptr_t start = rb_slot_memory(slot, stack_size).start;
        uintptr_t end =
            had ? rb_slot_memory(slot, had).start : rb_round_up(slot_top(slot), RB_PAGE);
        if (start < end)
            rb_map_at(start, end - start);
        mapped_stack_size[slot] = stack_size;
    }
    return stack_size;
}

void rb_slot_furnish(uint32_t slot) {
    uintptr_t *words = (uintptr_t *)rb_slot_handle(slot);
    memcpy(words, model.words, glibc.control_size);
    for (size_t i = 0; i < model.self_pointer_count; i++)
        words[model.self_pointers[i]] += (uintptr_t)words - model.handle;
    glibc.allocate_tls(words);
}

void rb_slot_inherit_first_thread(void) {
    size_t size = glibc.thread_data_size - glibc.control_size;
    memcpy((char *)pthread_self() - size, (char *)model.handle - size, size);
}

uintptr_t rb_first_thread_handle(void) {
    return model.handle;
}

struct rb_extent rb_pages_that_kernel_writes(uintptr_t handle) {
    return (struct rb_extent){
        rb_round_down(handle + (uintptr_t)RB_MIN(glibc.rseq_offset, 0), RB_PAGE),
        rb_round_up(handle + glibc.control_size, RB_PAGE)};
}
