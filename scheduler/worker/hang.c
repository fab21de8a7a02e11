#include "scheduler/worker/hang.h"

#include "scheduler/arch/registers.h"
#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/intercept/process/signal.h"
#include "scheduler/report/deadlock.h"
#include "scheduler/report/finding.h"
#include "scheduler/report/stack.h"
#include "scheduler/step/step.h"
#include "scheduler/worker/proc.h"
#include "scheduler/worker/schedule.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <stdio.h>

/* The kernel rounds it up to its tick. */
enum { GLANCE_NS = 1000000 };

static struct watch {
    int timer;
    uint64_t last_check; /* by the wall clock */
    unsigned phase;      /* these two say where the schedule stood when it was last seen, */
    uint32_t events;
    uint32_t checks; /* and this how many checks have found it there */
} * watch;

void rb_hang_init(void) {
    watch = rb_reserve_kept(sizeof *watch);
    rb_probe_init();
    rb_pauses_init();
    rb_unseen_waits_init();
}

void rb_set_hang_timer(void) {
    long interval = rb_has_unseen_waits() ? GLANCE_NS : RB_HANG_CHECK_NS;
    /* The first comes early, for the sake of a process that runs one short schedule. */
    struct itimerspec times = {.it_value.tv_nsec = interval / 4, .it_interval.tv_nsec = interval};
    rb_syscall(SYS_timer_settime, watch->timer, 0, &times, NULL);
}

/* Linux sends the signal of such a timer on the way out of the kernel, so no call fails for it. */
void rb_watch_for_hangs(void) {
    rb_remove_pauses();
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = RB_QUESTION_SIGNAL};
    rb_syscall(SYS_timer_create, CLOCK_PROCESS_CPUTIME_ID, &event, &watch->timer);
    rb_set_hang_timer();
}

/* "libfoo.so.1, in a call of foo_wait". Only the function that the program called is sure to have a
 * name. */
static void name_place(rb_site site, char *text, size_t size) {
    rb_site frames[RB_MAX_FRAMES] = {site};
    uint32_t count = rb_unwind(site, frames), called = 0;
    while (called + 1 < count && rb_is_prebuilt(frames[called + 1]))
        called++;
    Dl_info symbol;
    if (dladdr((void *)rb_code_address(frames[called]), &symbol) && symbol.dli_sname)
        snprintf(text, size, "%s, in a call of %s", rb_module_name(site), symbol.dli_sname);
    else
        snprintf(text, size, "%s", rb_module_name(site));
}

struct hang {
    const char *role;
    const char *cause;
};

static const struct hang late = {"is still running", NULL};
static const struct hang endless_loop = {
    "spins unseen", "it loops without an event, so no other thread gets a turn; if it waits on "
                    "atomics, build that code with 'racebench cc' and without inline assembly"};
static const struct hang endless_wait = {
    "waits unseen", "it waits in a futex call that racebench cannot intercept, so no other thread "
                    "gets a turn to wake it; wait with syscall() or a pthread function"};

static __attribute__((noreturn)) void report(const ucontext_t *context, const struct hang *hang) {
    rb_schedule_distrust();
    rb_hide();
    struct rb_thread *thread = rb_now.thread;
    struct rb_finding *finding = rb_finding_open(RB_TIMEOUT, 1);
    if (finding) {
        rb_site site = rb_interrupted_site(rb_interrupted_address(context));
        char place[RB_TEXT_SIZE / 2];
        name_place(site, place, sizeof place);
        if (hang->cause)
            rb_finding_say(finding, "%s is stuck in %s: %s", rb_thread_name(thread).text, place,
                           hang->cause);
        else
            rb_finding_say(finding, "the schedule did not end within %.3g s; %s is in %s",
                           (double)rb_config.timeout_ns / 1e9, rb_thread_name(thread).text, place);
        rb_finding_blame(finding, thread, rb_now.events, site, "%s", hang->role);
        if (thread)
            rb_mention_other_threads(finding, thread);
    }
    rb_schedule_end();
}

void rb_report_timeout(const ucontext_t *context, bool has_worked) {
    rb_schedule_distrust();
    if (rb_is_scheduling())
        rb_cut_unless_stuck(!has_worked);
    report(context, &late);
}

/* The kernel has set the thread back to its system call, which it will make again. */
static bool waits_for_ever(const ucontext_t *context) {
    long a[6];
    rb_get_system_call_arguments(context, a);
    int command = (int)a[1] & FUTEX_CMD_MASK;
    uintptr_t word = (uintptr_t)a[0];
    if (!rb_is_at_system_call(context, SYS_futex) || a[3] ||
        (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) ||
        *(const uint32_t *)word != (uint32_t)a[2])
        return false;
    /* Another process could end a wait that is not private, but none shares these places. */
    return a[1] & FUTEX_PRIVATE_FLAG || rb_in_heap(word) || rb_thread_owning(word) ||
           rb_site_at(word) != RB_UNKNOWN_SITE;
}

bool rb_stands_still(unsigned phase) {
    if (watch->phase == phase && watch->events == rb_now.events)
        return true;
    watch->phase = phase;
    watch->events = rb_now.events;
    watch->checks = 0;
    return false;
}

/* Probes grow rarer as a standstill lasts, so that they cost a long computation next to nothing. */
static bool is_suspect(unsigned phase) {
    if (!rb_stands_still(phase))
        return false;
    uint32_t checks = ++watch->checks;
    return (checks & (checks - 1)) == 0;
}

static bool is_glance(void) {
    uint64_t now = rb_wall_clock();
    if (now - watch->last_check < RB_HANG_CHECK_NS / 2)
        return true;
    watch->last_check = now;
    return false;
}

void rb_check_for_hang(siginfo_t *info, ucontext_t *context, unsigned phase) {
    uintptr_t address = rb_interrupted_address(context);
    bool is_due = rb_is_at_unseen_wait(address) ||
                  (!is_glance() && (is_suspect(phase) || rb_is_near_pause(address)));
    /* A wait of the library's own is the carrier's, in the middle of a switch. */
    if (!is_due || address + RB_SYSTEM_CALL_SIZE == (uintptr_t)rb_syscall_return)
        return;
    if (waits_for_ever(context))
        report(context, &endless_wait);
    enum rb_probe_result result = rb_probe(context);
    if (result == RB_PROBE_ENDLESS) {
        rb_offer_unseen_wait(info, context);
        report(context, &endless_loop);
    }
    if (result == RB_PROBE_UNPROVED)
        rb_remove_pauses();
}
