#include "scheduler/report/observe.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/now.h"
#include "scheduler/report/names.h"
#include "scheduler/report/stack.h"

RB_EXPORT volatile uint32_t rb_debug_event;
RB_EXPORT volatile uint32_t rb_debug_switches;
RB_EXPORT volatile uint32_t rb_debug_now;
RB_EXPORT volatile uint32_t rb_debug_thread;
RB_EXPORT volatile rb_site rb_debug_site;
RB_EXPORT volatile uint64_t rb_debug_key;
RB_EXPORT volatile uint32_t rb_debug_child;

static RB_TRAVELS struct observer {
    bool is_replay;
    bool log;
    bool logs_only_locked;
    bool debugged;
    bool switched;
    const uint32_t *stack_events;
    const uint32_t *stack_events_end;
    uint32_t last_stack_event;
    struct rb_event_reply unsent; /* kept until it is known not to have failed */
} observer;

/* The bodies differ so that no compiler or linker makes them one function. */
__attribute__((noinline)) void rb_debug_finding(void) {
    __asm__ volatile("nop" : : : "memory");
}

__attribute__((noinline)) void rb_debug_pause(void) {
    __asm__ volatile("nop; nop" : : : "memory");
}

__attribute__((noinline)) void rb_debug_step(void) {
    __asm__ volatile("nop; nop; nop" : : : "memory");
}

__attribute__((noinline)) void rb_debug_fork(void) {
    __asm__ volatile("nop; nop; nop; nop" : : : "memory");
}

__attribute__((noinline)) void rb_debug_forked(void) {
    __asm__ volatile("nop; nop; nop; nop; nop" : : : "memory");
}

void rb_observe_fork(uint32_t thread) {
    rb_debug_child = thread;
    if (observer.debugged)
        rb_debug_fork();
}

void rb_observe_child(void) {
    rb_now.observed =
        observer.log || observer.debugged || observer.stack_events_end != observer.stack_events;
    rb_debug_now = rb_now.events;
    if (observer.debugged)
        rb_debug_forked();
}

void rb_observe_finding(uint64_t key) {
    if (rb_config.isolation != RB_ISOLATION_NONE)
        return;
    rb_debug_key = key;
    rb_debug_finding();
    rb_debug_key = 0;
}

void rb_observe_begin(bool is_replay, uint32_t flags, const uint32_t *stack_events,
                      uint32_t stack_count) {
    observer = (struct observer){
        .is_replay = is_replay,
        .log = flags & RB_LOG_EVENTS,
        .logs_only_locked = flags & RB_LOG_ONLY_LOCKED,
        .debugged = rb_config.isolation == RB_ISOLATION_NONE,
        .stack_events = stack_events,
        .stack_events_end = stack_events + stack_count,
    };
    while (observer.stack_events < observer.stack_events_end && *observer.stack_events == 0)
        observer.stack_events++;
    rb_now.observed = observer.log || observer.debugged || stack_count;
    if (observer.log)
        rb_send_names();
}

void rb_observe_flush(void) {
    if (observer.unsent.number)
        rb_reply(RB_REPLY_EVENT, &observer.unsent, sizeof observer.unsent);
    observer.unsent.number = 0;
}

uint32_t rb_observe_next_stop(void) {
    if (observer.log || observer.debugged)
        return 0;
    return observer.stack_events < observer.stack_events_end ? *observer.stack_events - 1
                                                             : UINT32_MAX;
}

static void add_to_log(const struct rb_thread *self, uintptr_t address, size_t size, bool writes) {
    rb_observe_flush();
    if (address >> 60 == RB_THREAD_OBJECT(0) >> 60)
        address = RB_THREAD_OBJECT(rb_threads.all[address - RB_THREAD_OBJECT(0)]->life.id);
    observer.unsent = (struct rb_event_reply){
        .address = rb_public_address(address),
        .size = size,
        .number = rb_now.events + 1,
        .thread = self->life.id,
        .site = rb_public_site(self->next.site),
        .op = self->next.op,
        .flags = writes ? RB_EVENT_WRITES : 0,
    };
}

/* A call with declared ranges has an entry for each. */
static void log_event(const struct rb_thread *self) {
    const struct rb_event *event = &self->next;
    size_t range_count = event->op == RB_OP_OPAQUE ? event->range_count : 0;
    if (event->op == RB_OP_OPAQUE)
        rb_observe_name(0, 0, self->opaque_name);
    if (!range_count)
        add_to_log(self, self->address, event->size, event->writes);
    for (size_t i = 0; i < range_count; i++)
        add_to_log(self, (uintptr_t)event->ranges[i].start, event->ranges[i].size,
                   event->ranges[i].written);
}

static bool is_stack_due(uint32_t number) {
    return observer.stack_events < observer.stack_events_end && *observer.stack_events <= number;
}

void rb_observe_event(struct rb_thread *self) {
    const struct rb_event *event = &self->next;
    uint32_t number = rb_now.events + 1;
    if (observer.log && (!observer.logs_only_locked || event->op > RB_OP_WRITE ||
                         self->locks.count || is_stack_due(number)))
        log_event(self);

    for (; is_stack_due(number); observer.stack_events++) {
        observer.last_stack_event = number;
        struct rb_stack_reply stack = *rb_keep_stack(number, event->site);
        rb_publish_frames(stack.frames, stack.frame_count);
        rb_reply(RB_REPLY_STACK, &stack, sizeof stack);
    }

    if (observer.debugged) {
        rb_debug_now = number;
        rb_debug_thread = self->life.id;
        rb_debug_site = event->site;
        rb_debug_step();
        if (number == rb_debug_event || (observer.switched && rb_debug_switches))
            rb_debug_pause();
        observer.switched = false;
    }
}

void rb_observe_failure(struct rb_thread *self) {
    observer.unsent.flags |= RB_EVENT_FAILED;
    if (self->next.op == RB_OP_UPDATE)
        observer.unsent.flags &= (uint16_t)~RB_EVENT_WRITES;
}

void rb_observe_switch(struct rb_thread *self) {
    observer.switched = true;
    rb_observe_site(self->next.site);
}

void rb_observe_site(rb_site site) {
    if (rb_now.events && rb_now.events == observer.last_stack_event)
        rb_keep_stack(rb_now.events, site);
}

void rb_observe_name(uint64_t address, size_t size, const char *name) {
    if (!observer.log)
        return;
    struct rb_name_reply reply = {
        .address = rb_public_address(address), .size = size, .event = rb_now.events};
    memcpy(reply.name, name, strnlen(name, sizeof reply.name - 1));
    rb_observe_flush();
    rb_reply(RB_REPLY_NAME, &reply, sizeof reply);
}

bool rb_observe_wants_stale_loads(void) {
    return observer.is_replay;
}
