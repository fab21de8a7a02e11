/* The use of a frame that has returned, or of the stack of a thread that has ended. A frame that
 * later calls have covered again is left to the race detector. */
#include "scheduler/arch/context.h"
#include "scheduler/detect/builtin/heap_check.h"
#include "scheduler/report/finding.h"

/* No interceptor has more frames than this below its caller. */
enum { DEEPEST_OWN_FRAMES = 4096 };

/* The lowest address of the program's frames in a thread that waits for its turn: just above the
 * return address of its pending event. A copy of that in our own frames only makes it lower. */
static uintptr_t lowest_frame(const struct rb_thread *owner, uintptr_t top) {
    /* The end of a task has the site of the call that made it, which may be further up. */
    if (owner->next.op == RB_OP_OTHER && owner->address >= RB_TEAM_OBJECT(0, 0))
        return owner->paused_at;
    uintptr_t returns_to = rb_code_address(owner->next.site) + 1;
    uintptr_t end = RB_MIN(owner->paused_at + DEEPEST_OWN_FRAMES, top);
    for (const uintptr_t *word = (const uintptr_t *)owner->paused_at; (uintptr_t)word < end; word++)
        if (*word == returns_to)
            return (uintptr_t)(word + 1);
    return owner->paused_at;
}

static bool has_returned(const struct rb_thread *self, struct rb_thread *owner, uintptr_t address) {
    uintptr_t top = rb_slot_stack_top(owner->carrier.slot);
    uintptr_t pointer = owner == self ? rb_stack_pointer() : owner->paused_at;
    /* A thread that runs contexts, or the handler of a fault, has live frames on stacks other than
     * the one that it is on. */
    if (owner->life.has_contexts || owner->signals.fault ||
        rb_slot_at(pointer) != owner->carrier.slot || address >= top)
        return false;
    if (owner == self || address < pointer || address - pointer >= DEEPEST_OWN_FRAMES)
        return address < pointer;
    if (owner->races.frames_known_at != owner->last_event + 1) {
        owner->races.frames_known_at = owner->last_event + 1;
        owner->races.lowest_frame = lowest_frame(owner, top);
    }
    return address < owner->races.lowest_frame;
}

void rb_check_stack(struct rb_thread *self, uintptr_t address, size_t size, const char *verb) {
    struct rb_thread *owner = rb_thread_owning(address);
    if (owner && owner != self)
        owner->races.shares_stack = true;
    bool has_ended = owner && owner->next.state == RB_THREAD_FINISHED;
    if (!owner || owner->life.left_behind || (!has_ended && !has_returned(self, owner, address)))
        return;
    struct rb_finding *finding =
        rb_finding_open(RB_USE_AFTER_FREE, rb_hash_place(self->next.site, rb_calls.context));
    if (finding) {
        rb_finding_say(finding,
                       has_ended ? "%s %s %s byte%s on the stack of %s, which has ended"
                                 : "%s %s %s byte%s in a frame of %s that has returned",
                       rb_thread_name(self).text, verb, rb_grouped(size).text, size == 1 ? "" : "s",
                       rb_thread_name(owner).text);
        rb_finding_blame(finding, self, rb_now.events, self->next.site, "%s %s byte%s", verb,
                         rb_grouped(size).text, size == 1 ? "" : "s");
        if (owner != self)
            rb_finding_mention(finding, owner, owner->last_event, owner->next.site,
                               has_ended ? "ran this function to its end" : "has gone on to here");
        rb_finding_describe(finding, address);
        rb_finding_add_origin(finding, self);
    }
    rb_schedule_end();
}
