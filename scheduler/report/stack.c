#include "scheduler/report/stack.h"

#include "scheduler/arch/context.h"
#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/mode.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/core/now.h"

#include <stdio.h>
#include <unwind.h>

struct walk {
    rb_site site;
    uintptr_t outermost;
    rb_site *frames;
    uint32_t count;
    bool wants_registers;
    uint64_t registers;      /* a hash of those that the first frame keeps across its call */
    struct rb_extent memory; /* of the frames */
};

static struct rb_stack_reply **kept;
static size_t kept_count;

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *argument) {
    struct walk *walk = argument;
    int was_interrupted;
    uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    if (!address && !was_interrupted)
        return _URC_END_OF_STACK;
    rb_site site = rb_site_at(was_interrupted ? address : address - 1);
    if (walk->count == 0 && site != walk->site)
        return _URC_NO_REASON;
    uintptr_t top = _Unwind_GetCFA(frame);
    if (walk->count == 0) {
        static const int registers[] = {RB_KEPT_REGISTERS};
        for (size_t i = 0; i < RB_COUNT(registers) && walk->wants_registers; i++)
            walk->registers = rb_hash(walk->registers, _Unwind_GetGR(frame, registers[i]));
        walk->memory.start = top;
    }
    if (top - walk->memory.start < RB_SLOT_SIZE)
        walk->memory.end = top;
    if (walk->count > 0 && top == walk->outermost)
        return _URC_END_OF_STACK;
    walk->frames[walk->count++] = site;
    return walk->count < RB_MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static struct walk walk_from(rb_site site, rb_site frames[RB_MAX_FRAMES], bool wants_registers) {
    struct rb_thread *self = rb_hide();
    struct walk walk = {site, rb_now.thread ? rb_now.thread->life.outermost_frame : 0, frames,
                        .wants_registers = wants_registers};
    _Unwind_Backtrace(visit, &walk);
    rb_show(self);
    return walk;
}

uint32_t rb_unwind(rb_site site, rb_site frames[RB_MAX_FRAMES]) {
    return walk_from(site, frames, false).count;
}

uint64_t rb_hash_frames(rb_site site, uintptr_t *stack_pointer) {
    enum { MOST_BYTES = 64 * 1024 };
    struct walk walk = walk_from(site, (rb_site[RB_MAX_FRAMES]){0}, true);
    *stack_pointer = walk.memory.start;
    return rb_hash_bytes(rb_hash(walk.registers, site), (const void *)walk.memory.start,
                         RB_MIN(walk.memory.end - walk.memory.start, MOST_BYTES));
}

struct rb_place_text rb_place_at(rb_site site, bool is_here) {
    enum { MOST_FRAMES = 6 };
    rb_site frames[RB_MAX_FRAMES] = {site};
    uint32_t count = is_here ? rb_unwind(site, frames) : 0;
    struct rb_place_text place = {RB_PLACE_BEGIN};
    char *end = place.text + 1;
    for (uint32_t i = 0; i < RB_MIN(RB_MAX(count, 1), MOST_FRAMES); i++)
        end += snprintf(end, sizeof "ffffffff ", "%x ", rb_public_site(frames[i]));
    *end = *RB_PLACE_END;
    return place;
}

void rb_stacks_init(void) {
    rb_site frames[RB_MAX_FRAMES];
    rb_unwind(0, frames);
}

static uint32_t site_alone(rb_site site, rb_site frames[RB_MAX_FRAMES]) {
    frames[0] = site;
    return site != 0;
}

const struct rb_stack_reply *rb_keep_stack(uint32_t event, rb_site site) {
    struct rb_stack_reply *stack = rb_arena_allocate(sizeof *stack);
    stack->event = event;
    stack->frame_count = rb_unwind(site, stack->frames) ?: site_alone(site, stack->frames);
    kept = rb_arena_grow(kept, kept_count, sizeof(void *));
    return kept[kept_count++] = stack;
}

uint32_t rb_stack_of(uint32_t event, rb_site site, bool is_here, rb_site frames[RB_MAX_FRAMES]) {
    uint32_t count = is_here ? rb_unwind(site, frames) : 0;
    for (size_t i = kept_count; i > 0 && !count; i--) {
        if (kept[i - 1]->event == event && kept[i - 1]->frames[0] == site) {
            memcpy(frames, kept[i - 1]->frames, sizeof kept[i - 1]->frames);
            count = kept[i - 1]->frame_count;
        }
    }
    return count ?: site_alone(site, frames);
}

rb_site rb_interrupted_site(uintptr_t address) {
    rb_site frames[RB_MAX_FRAMES] = {rb_site_at(address)};
    if (!rb_is_own_code(frames[0]))
        return frames[0];
    uint32_t count = rb_unwind(frames[0], frames);
    uint32_t first = 0;
    while (first + 1 < count && rb_is_own_code(frames[first]))
        first++;
    return frames[first];
}

void rb_publish_frames(rb_site *frames, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        frames[i] = rb_public_site(frames[i]);
}
