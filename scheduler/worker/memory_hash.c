/* The hash is a sum over words, so it does not matter how the kernel divides the mappings. */
#include "scheduler/arch/thread_layout.h"
#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/core/now.h"
#include "scheduler/detect/detector.h"
#include "scheduler/worker/proc.h"

#include <sys/mman.h>

enum { MOST_BYTES = 64 << 20 };

/* The prelink step puts these around the library's variables. */
extern const char rb_data_start[], rb_data_end[], rb_bss_start[], rb_bss_end[];

static struct {
    uint64_t sum;
    size_t bytes;
    bool has_gap;
} hashed;

static void add(struct rb_extent memory) {
    hashed.bytes += memory.start < memory.end ? memory.end - memory.start : 0;
    hashed.has_gap |= hashed.bytes > MOST_BYTES;
    if (hashed.has_gap)
        return;
    uint64_t sum = 0;
    for (uintptr_t at = rb_round_up(memory.start, 8); at + 8 <= memory.end; at += 8)
        sum += rb_hash(at, *(const uint64_t *)at);
    hashed.sum += sum;
}

static void add_around(struct rb_extent memory, const struct rb_extent *holes, size_t count) {
    if (count == 0) {
        add(memory);
    } else if (memory.start < memory.end) {
        add_around((struct rb_extent){memory.start, RB_MIN(memory.end, holes->start)}, holes + 1,
                   count - 1);
        add_around((struct rb_extent){RB_MAX(memory.start, holes->end), memory.end}, holes + 1,
                   count - 1);
    }
}

static struct rb_extent overlap(struct rb_extent a, struct rb_extent b) {
    return (struct rb_extent){RB_MAX(a.start, b.start), RB_MIN(a.end, b.end)};
}

static void add_unless_ours(struct rb_extent memory) {
    const struct rb_extent ours[] = {{(uintptr_t)rb_data_start, (uintptr_t)rb_data_end},
                                     {(uintptr_t)rb_bss_start, (uintptr_t)rb_bss_end},
                                     {RB_RESERVED_BASE, RB_SLOTS_END},
                                     {RB_DETECTOR_BASE, RB_DETECTOR_END},
                                     rb_bytes_that_kernel_writes(rb_first_thread_handle())};
    add_around(memory, ours, RB_COUNT(ours));
}

/* A restore protects what has not been written, so a mapping need not look writable. */
static void add_mapping(const struct rb_mapping *mapping) {
    if (!(mapping->protection & PROT_READ))
        return;
    const struct rb_module *module = rb_module_holding(mapping->memory.start);
    if (mapping->is_private_anonymous)
        add_unless_ours(mapping->memory);
    else if (module)
        add_unless_ours(overlap(mapping->memory, module->elf.data));
    else /* Another process may change a file, and reading past its end would fault. */
        hashed.has_gap |=
            mapping->memory.start >= RB_MAPPINGS_BASE && mapping->memory.start < RB_MAPPINGS_END;

    /* The heap lies among our addresses. */
    struct rb_extent heap[RB_DETECTOR_EXTENTS];
    rb_detector_extents(heap);
    for (size_t i = 0; i < RB_DETECTOR_EXTENTS; i++)
        add(overlap(mapping->memory, heap[i]));
}

/* How much of its own stack a thread uses is not known while it is on a coroutine's. */
static void add_thread(const struct rb_carrier_state *thread, uintptr_t stack_pointer) {
    struct rb_extent kernels = rb_bytes_that_kernel_writes(thread->handle);
    hashed.has_gap |= rb_slot_at(stack_pointer) != thread->slot;
    add((struct rb_extent){stack_pointer, rb_slot_stack_top(thread->slot)});
    add_around(rb_thread_data(thread->handle), &kernels, 1);
}

uint64_t rb_hash_program_memory(void) {
    if (rb_hello.tsan)
        return 0;
    rb_next_stop = 0; /* It is thread-local, and is 0 in those that wait for their turn. */
    memset(&hashed, 0, sizeof hashed);
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        const struct rb_thread *thread = rb_threads.all[i];
        if (thread->cycle.proof == RB_PROOF_COMPLETE)
            add_thread(&thread->carrier, thread->cycle.lasting_frames);
        else if (thread->paused_at && thread->next.state != RB_THREAD_FINISHED)
            add_thread(&thread->carrier, thread->paused_at);
    }
    return rb_visit_mappings(add_mapping) && !hashed.has_gap ? hashed.sum | 1 : 0;
}
