/* Fills in a finding: its message, its parties and its memory. */
#include "scheduler/report/finding.h"
#include "scheduler/report/stack.h"

void rb_finding_say(struct rb_finding *finding, const char *format, ...) {
    RB_FORMAT_INTO(finding->reply.message, format);
}

struct rb_party *rb_add_party(struct rb_finding *finding, bool culprit,
                              const struct rb_thread *thread, uint32_t event, rb_site site,
                              const char *role, ...) {
    struct rb_party *party = &finding->parties[finding->reply.party_count];
    finding->reply.party_count += finding->reply.party_count < RB_MAX_PARTIES;
    *party = (struct rb_party){thread ? thread->life.id : 0, event, .culprit = culprit};
    memcpy(party->thread_name, rb_thread_name(thread).text, sizeof party->thread_name);
    bool is_here = thread == rb_now.thread && event == rb_now.events;
    party->frame_count = rb_stack_of(event, site, is_here, party->frames);
    RB_FORMAT_INTO(party->role, role);
    const char *task = rb_task_at(thread, event);
    size_t length = strlen(party->role);
    if (*task)
        snprintf(party->role + length, sizeof party->role - length, RB_BEFORE_TASK "%s", task);
    return party;
}

void rb_finding_describe(struct rb_finding *finding, uintptr_t address) {
    finding->reply.address = address;
    const char *name = rb_buffer_name(address);
    if (rb_describe_heap(finding, address, name))
        return;
    const struct rb_thread *owner = rb_thread_owning(address);
    if (name)
        snprintf(finding->reply.object, sizeof finding->reply.object, "%s", name);
    else if (owner)
        snprintf(finding->reply.object, sizeof finding->reply.object,
                 "the stack or thread-local storage of %s", rb_thread_name(owner).text);
}

void rb_finding_add_origin(struct rb_finding *finding, const struct rb_thread *thread) {
    if (thread && thread->next.parent != RB_NONE)
        rb_finding_mention(finding, rb_threads.all[thread->next.parent], thread->life.create_event,
                           thread->life.create_site, "created %s", rb_thread_name(thread).text);
}
