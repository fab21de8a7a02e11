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
    /* It would run over racebench's own memory before it met a fault. */
    if (size > PTRDIFF_MAX)
        rb_fail(RB_CRASH, site, "accesses them", "%s accesses %td bytes, which is a negative size",
                rb_thread_name(self).text, (ptrdiff_t)size);
    rb_detect_range(self, (uintptr_t)address, size, flags, site);
}

bool rb_sees_calls_from(uintptr_t caller) {
    if (caller < RB_FIRST_LIBRARY_SITE)
        return (rb_self || rb_hello.tsan) && !rb_is_own_code((rb_site)caller);
    if (!rb_self)
        return rb_hello.tsan;
    const struct rb_module *module = rb_module_of(rb_library_site(caller));
    return module && (!rb_is_prebuilt(module->first_site) || module->is_cxx_library);
}

void rb_access_for(uintptr_t caller, const void *address, size_t size, unsigned flags) {
    if (!address || !size || !rb_sees_calls_from(caller))
        return;
    if (!rb_self) {
        rb_hidden_access(address, size, flags, caller);
        return;
    }
    /* The C++ library fills tables of its own with no lock, and keeps its constants there. */
    rb_site site = rb_site_at(caller);
    if (!rb_is_prebuilt(site) || rb_module_holding((uintptr_t)address) != rb_module_of(site))
        rb_plain_access(rb_self, address, size, flags, site);
}

void rb_access_text_for(uintptr_t caller, const char *text, size_t most, unsigned flags) {
    size_t length =
        text && rb_sees_calls_from(caller) ? strnlen(text, RB_MIN(most, PTRDIFF_MAX)) : 0;
    rb_access_for(caller, text, length + (length < most), flags);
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
