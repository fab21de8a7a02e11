#include "scheduler/report/stack.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/base/mode.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/core/now.h"

#include <unwind.h>

struct walk {
    rb_site site;
    uintptr_t outermost;
    rb_site *frames;
    uint32_t count;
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
    if (walk->count > 0 && _Unwind_GetCFA(frame) == walk->outermost)
        return _URC_END_OF_STACK;
    walk->frames[walk->count++] = site;
    return walk->count < RB_MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

uint32_t rb_unwind(rb_site site, rb_site frames[RB_MAX_FRAMES]) {
    struct rb_thread *self = rb_hide();
    struct walk walk = {site, rb_now.thread ? rb_now.thread->life.outermost_frame : 0, NULL, 0};
    walk.frames = frames;
    _Unwind_Backtrace(visit, &walk);
    rb_show(self);
    return walk.count;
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
