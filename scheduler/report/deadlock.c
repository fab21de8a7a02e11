#include "scheduler/report/deadlock.h"

#include "scheduler/core/runnable.h"
#include "scheduler/report/finding.h"

#include <stdio.h>

typedef bool thread_test(const struct rb_thread *thread);

static struct rb_thread *awaited_by(const struct rb_thread *thread) {
    bool for_ever = thread->next.state == RB_THREAD_BLOCKED && thread->wait.deadline == RB_FOREVER;
    return for_ever && thread->wait.kind->awaited ? thread->wait.kind->awaited(thread) : NULL;
}

static bool is_in_cycle(const struct rb_thread *thread) {
    const struct rb_thread *next = awaited_by(thread);
    for (uint32_t hops = 0; next && next != thread && hops < rb_threads.live; hops++)
        next = awaited_by(next);
    return next == thread;
}

static bool is_live(const struct rb_thread *thread) {
    bool is_idle = thread == rb_threads.kernel || thread->life.is_idle;
    return thread->next.state != RB_THREAD_FINISHED && !is_idle;
}

/* A join only passes on somebody else's wait. */
static bool waits_itself(const struct rb_thread *thread) {
    return is_live(thread) && thread->next.op != RB_OP_JOIN;
}

static bool spins(const struct rb_thread *thread) {
    return is_live(thread) && rb_is_spinning(&thread->spin) &&
           (rb_can_run(thread) || thread->wait.deadline != RB_FOREVER);
}

static struct rb_anchor whereabouts(const struct rb_thread *thread) {
    if (spins(thread))
        return thread->spin.anchor;
    return (struct rb_anchor){
        .address = thread->address,
        .site = thread->next.site,
        .context = thread->next.context,
        .event = thread == rb_now.thread ? rb_now.events : thread->last_event,
    };
}

static void add_thread(struct rb_finding *finding, const struct rb_thread *thread, bool culprit) {
    char role[sizeof finding->parties->role];
    const struct rb_thread *awaited = awaited_by(thread);
    if (spins(thread))
        snprintf(role, sizeof role, "spins");
    else if (rb_can_run(thread))
        snprintf(role, sizeof role, "could run");
    else if (!awaited)
        snprintf(role, sizeof role, "waits %s", thread->wait.kind->what);
    else if (thread->next.op == RB_OP_JOIN)
        snprintf(role, sizeof role, "waits to join %s", rb_thread_name(awaited).text);
    else
        snprintf(role, sizeof role, "waits %s that %s %s", thread->wait.kind->what,
                 rb_thread_name(awaited).text,
                 is_live(awaited)            ? "holds"
                 : awaited->life.left_behind ? "held at the fork"
                                             : "held as it ended");
    struct rb_anchor at = whereabouts(thread);
    struct rb_party *party = rb_add_party(finding, culprit, thread, at.event, at.site, "%s", role);
    party->address = at.address < RB_THREAD_OBJECT(0) ? at.address : 0;
}

static void add_locks(struct rb_finding *finding) {
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        const struct rb_thread *thread = rb_threads.all[i];
        for (const struct rb_held *held = thread->locks.held;
             held < thread->locks.held + thread->locks.count; held++)
            rb_finding_mention(finding, thread, held->event, held->site, "holds a lock")->address =
                held->address;
    }
}

void rb_mention_other_threads(struct rb_finding *finding, const struct rb_thread *except) {
    for (uint32_t i = 0; i < rb_threads.count; i++)
        if (is_live(rb_threads.all[i]) && rb_threads.all[i] != except)
            add_thread(finding, rb_threads.all[i], false);
    add_locks(finding);
}

/* How many threads wait at one place makes no other finding, so each place counts once. */
static uint64_t places_of(thread_test *is_culprit) {
    uint64_t places[RB_MAX_PARTIES], sum = 0;
    size_t count = 0;
    for (uint32_t i = 0; i < rb_threads.count && count < RB_MAX_PARTIES; i++) {
        const struct rb_thread *thread = rb_threads.all[i];
        if (!is_culprit(thread))
            continue;
        places[count] = rb_hash_place(whereabouts(thread).site, whereabouts(thread).context);
        size_t same = 0;
        while (places[same] != places[count])
            same++;
        if (same == count)
            sum += places[count++];
    }
    return sum;
}

static __attribute__((noreturn)) void report(enum rb_kind kind, thread_test *is_culprit,
                                             const char *of_one, const char *of_several) {
    struct rb_finding *finding = rb_finding_open(kind, places_of(is_culprit));
    if (!finding)
        rb_schedule_end();
    const struct rb_thread *first = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        if (is_culprit(rb_threads.all[i])) {
            add_thread(finding, rb_threads.all[i], true);
            first = count++ ? first : rb_threads.all[i];
        }
    }
    for (uint32_t i = 0; i < rb_threads.count; i++)
        if (is_live(rb_threads.all[i]) && !is_culprit(rb_threads.all[i]))
            add_thread(finding, rb_threads.all[i], false);
    add_locks(finding);
    if (count == 1)
        rb_finding_say(finding, "%s %s", rb_thread_name(first).text, of_one);
    else
        rb_finding_say(finding, "%u threads %s", count, of_several);
    rb_schedule_end();
}

void rb_check_for_cycle(struct rb_thread *self) {
    if (is_in_cycle(self))
        report(RB_DEADLOCK, is_in_cycle, "waits for itself", "wait for each other");
}

void rb_report_deadlock(void) {
    report(RB_DEADLOCK, waits_itself, "waits, and no thread is left to wake it",
           "wait, and no thread is left to wake them");
}

void rb_report_livelock(void) {
    report(RB_LIVELOCK, spins, "spins, and no thread is left to end its loop",
           "spin, and no thread is left to end their loops");
}

void rb_report_too_many_events(struct rb_thread *self) {
    /* The limit falls anywhere in a loop, so the place is not part of the key. */
    struct rb_finding *finding = rb_finding_open(RB_TIMEOUT, 0);
    if (finding) {
        rb_finding_say(finding,
                       "the schedule did not end within %u events; if it should, raise "
                       "--max-events",
                       rb_config.max_events);
        rb_finding_blame(finding, self, rb_now.events, self->next.site, "is still running");
        rb_mention_other_threads(finding, self);
    }
    rb_schedule_end();
}
