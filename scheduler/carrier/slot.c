#include "scheduler/carrier/carrier.h"

#include "scheduler/arch/thread_layout.h"
#include "scheduler/base/addresses.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"

#include <signal.h>

enum { CARRIER_FRAMES = 32 * 1024, SIGNAL_STACK_SIZE = 256 * 1024 };
#define USUAL_STACK (8 * RB_MIB)

/* Mappings outlive a restore, so their record must. */
static size_t *mapped_stack_size;

static size_t thread_data_size;

void rb_slots_init(void) {
    thread_data_size = rb_learn_thread_layout();
    if (thread_data_size > RB_LARGEST_STACK - USUAL_STACK)
        rb_refuse("the program has more than the limit of %d MiB of thread-local variables",
                  (int)((RB_LARGEST_STACK - USUAL_STACK) >> 20));
    mapped_stack_size = rb_reserve_kept(RB_MAX_LIVE_THREADS * sizeof *mapped_stack_size);
}

/* Slots are staggered, or the tops of all stacks would share one set of each cache. */
static uintptr_t slot_top(uint32_t slot) {
    return RB_SLOTS_BASE + (slot + 1) * RB_SLOT_SIZE - slot % 64 * (3 * RB_PAGE + 320UL);
}

uintptr_t rb_slot_handle(uint32_t slot) {
    return rb_handle_below(slot_top(slot));
}

uintptr_t rb_slot_stack_top(uint32_t slot) {
    return rb_round_down(rb_thread_data(rb_slot_handle(slot)).start - CARRIER_FRAMES, 64);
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
    return RB_LARGEST_STACK - rb_round_down(thread_data_size, RB_MIB);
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

void rb_use_signal_stack(uint32_t slot) {
    /* One each: a thread that passes a signal on is still in its handler as the other starts. */
    static char *memory;
    memory = memory ?: rb_reserve_kept((RB_MAX_LIVE_THREADS + 1UL) * SIGNAL_STACK_SIZE);
    size_t index = slot == RB_NONE ? RB_MAX_LIVE_THREADS : slot;
    stack_t stack = {.ss_sp = memory + index * SIGNAL_STACK_SIZE, .ss_size = SIGNAL_STACK_SIZE};
    rb_syscall(SYS_sigaltstack, &stack);
}
