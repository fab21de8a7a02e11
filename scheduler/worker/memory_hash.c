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
} hashed;

/* Leaves out the holes. */
static void add(struct rb_extent memory, const struct rb_extent *holes, size_t hole_count) {
    if (memory.start >= memory.end)
        return;
    if (hole_count > 0) {
        add((struct rb_extent){memory.start, RB_MIN(memory.end, holes->start)}, holes + 1,
            hole_count - 1);
        add((struct rb_extent){RB_MAX(memory.start, holes->end), memory.end}, holes + 1,
            hole_count - 1);
        return;
    }
    hashed.bytes += memory.end - memory.start;
    for (uintptr_t at = rb_round_up(memory.start, 8);
         at + 8 <= memory.end && hashed.bytes <= MOST_BYTES; at += 8)
        hashed.sum += rb_hash(at, *(const uint64_t *)at);
}

static void add_overlap(struct rb_extent a, struct rb_extent b) {
    const struct rb_extent ours[] = {{(uintptr_t)rb_data_start, (uintptr_t)rb_data_end},
                                     {(uintptr_t)rb_bss_start, (uintptr_t)rb_bss_end}};
    add((struct rb_extent){RB_MAX(a.start, b.start), RB_MIN(a.end, b.end)}, ours, RB_COUNT(ours));
}

/* A restore protects what has not been written, so a mapping need not look writable. */
static void add_mapping(const struct rb_mapping *mapping) {
    if (!(mapping->protection & PROT_READ))
        return;
    const struct rb_module *module = rb_module_holding(mapping->memory.start);
    if (module)
        add_overlap(mapping->memory, module->elf.data);
    struct rb_extent heap[RB_DETECTOR_EXTENTS];
    rb_detector_extents(heap);
    for (size_t i = 0; i < RB_DETECTOR_EXTENTS; i++)
        add_overlap(mapping->memory, heap[i]);
}

uint64_t rb_hash_program_memory(void) {
    if (rb_hello.tsan)
        return 0;
    hashed.sum = hashed.bytes = 0;
    uintptr_t handle = rb_now.thread->carrier.handle;
    struct rb_extent kernels = rb_bytes_that_kernel_writes(handle);
    add((struct rb_extent){rb_thread_data(handle).start, handle}, &kernels, 1);
    return rb_visit_mappings(add_mapping) && hashed.bytes <= MOST_BYTES ? hashed.sum | 1 : 0;
}
