/* What a replay shows of its events: a log, stacks, and stops for a debugger. None of it changes
 * the schedule. */
#ifndef RB_REPORT_OBSERVE_H
#define RB_REPORT_OBSERVE_H

#include "scheduler/core/thread.h"

/* `flags` are those of the request. `stack_events` ascends, and lasts as long as the schedule. */
void rb_observe_begin(bool is_replay, uint32_t flags, const uint32_t *stack_events,
                      uint32_t stack_count);
void rb_observe_flush(void);
bool rb_observe_wants_stale_loads(void);

/* The count of events at which the next one has to be observed. */
uint32_t rb_observe_next_stop(void);

/* These three are called only if rb_now.observed: before the announced event is counted, when it
 * has failed, and when its thread is about to let another run. */
void rb_observe_event(struct rb_thread *self);
void rb_observe_failure(struct rb_thread *self);
void rb_observe_switch(struct rb_thread *self);

/* The running thread does something at `site` that is no event, but that a finding may name. */
void rb_observe_site(rb_site site);
void rb_observe_name(uint64_t address, size_t size, const char *name);
void rb_observe_finding(uint64_t key);

/* Before a child with that first thread is made, and in the child as it begins. */
void rb_observe_fork(uint32_t thread);
void rb_observe_child(void);

/* See "For debuggers" in protocol.h. */
RB_EXPORT void rb_debug_finding(void);
RB_EXPORT void rb_debug_step(void);
RB_EXPORT void rb_debug_pause(void);
RB_EXPORT void rb_debug_fork(void);
RB_EXPORT void rb_debug_forked(void);

#endif
