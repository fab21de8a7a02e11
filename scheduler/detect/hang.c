#include "scheduler/detect/hang.h"

#include "scheduler/core/step.h"
#include "scheduler/detect/deadlock.h"
#include "scheduler/report/channel.h"
#include "scheduler/report/finding.h"
#include "scheduler/report/stack.h"
#include "scheduler/worker/schedule.h"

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

void rb_report_hang(const ucontext_t *context) {
    rb_schedule_distrust();
    struct rb_thread *thread = rb_now.thread;
    struct rb_finding *finding = rb_finding_open(RB_TIMEOUT, 1);
    if (finding) {
        rb_site site = rb_interrupted_site((uintptr_t)context->uc_mcontext.gregs[REG_RIP]);
        rb_finding_say(finding, "the schedule did not end within %.3g s; %s is in %s",
                       (double)rb_config.timeout_ns / 1e9, rb_thread_name(thread).text,
                       rb_module_name(site));
        rb_finding_blame(finding, thread, rb_now.events, site, "is still running");
        if (thread)
            rb_mention_other_threads(finding, thread);
    }
    rb_schedule_end();
}
