#include "scheduler/memory/access.h"

#include "scheduler/core/runnable.h"
#include "scheduler/detect/detector.h"
#include "scheduler/report/finding.h"
#include "scheduler/step/step.h"

void rb_plain_access(struct rb_thread *self, const void *address, size_t size, unsigned flags,
                     rb_site site) {
    if (size == 0)
        return;
    enum rb_op op = flags & RB_FREES ? RB_OP_FREE : flags & RB_WRITES ? RB_OP_WRITE : RB_OP_READ;
    rb_access_event(self, op, (uintptr_t)address, size, site);
    rb_detect_range(self, (uintptr_t)address, size, flags, site);
}

void rb_detect_waiters(struct rb_thread *self, uintptr_t address, size_t size, enum rb_kind kind,
                       const char *verb, rb_site site) {
    if (rb_threads.live == rb_runnable.count + rb_giving_way.count)
        return;
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        const struct rb_thread *waiter = rb_threads.all[i];
        if (waiter->next.state != RB_THREAD_BLOCKED || waiter->address - address >= size)
            continue;
        struct rb_finding *finding = rb_finding_open(kind, rb_hash_place(site, rb_calls.context));
        if (finding) {
            rb_finding_say(finding, "%s %s something on which %s waits %s",
                           rb_thread_name(self).text, verb, rb_thread_name(waiter).text,
                           waiter->wait.kind->what);
            rb_finding_blame(finding, self, rb_now.events, site, "%s it", verb);
            rb_finding_mention(finding, waiter, waiter->last_event, waiter->next.site, "waits %s",
                               waiter->wait.kind->what);
            rb_finding_describe(finding, waiter->address);
        }
        rb_schedule_end();
    }
}
