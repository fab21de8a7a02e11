/* Stacks. Unwinding is slow, so it is done only at the events that a replay asks for. */
#ifndef RB_REPORT_STACK_H
#define RB_REPORT_STACK_H

#include "scheduler/base/base.h"

/* Lets the unwinder set itself up now, so that using it changes no schedule. */
void rb_stacks_init(void);

/* Unwinds the calling thread, which is at `site` and has run `event` last, and keeps the result. */
const struct rb_stack_reply *rb_keep_stack(uint32_t event, rb_site site);

/* Fills `frames` with the caller's own stack if that `is_here`, or the one that was kept, or else
 * with the site alone. Returns their number. */
uint32_t rb_stack_of(uint32_t event, rb_site site, bool is_here, rb_site frames[RB_MAX_FRAMES]);

/* The calling thread's stack from `site` outwards, or 0 frames if `site` is not on it. */
uint32_t rb_unwind(rb_site site, rb_site frames[RB_MAX_FRAMES]);

/* A hash of the calling thread's registers and frames, as the program has them at `site`. It also
 * gives the stack pointer there, or 0 if `site` is not on the stack. */
uint64_t rb_hash_frames(rb_site site, uintptr_t *stack_pointer);

/* What stands for a line of source in a warning. If the caller `is_here`, its callers are there
 * too, in case the site lies in a system header. */
struct rb_place_text {
    char text[64];
} rb_place_at(rb_site site, bool is_here);

/* The site to blame for an interruption at `address`: if that is in libracebench, as when a hook
 * follows a bad pointer, the program's call of it. */
rb_site rb_interrupted_site(uintptr_t address);

/* Turns each into its rb_public_site. */
void rb_publish_frames(rb_site *frames, uint32_t count);

#endif
