#include "scheduler/decide/haste.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/runnable.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/decide/fairness.h"
#include "scheduler/decide/follow.h"
#include "scheduler/decide/record.h"

/* The choice with ordinal 0 holds the pace, and every other a leap at the tick of that number. */
enum pace { UNHURRIED, QUICK, STEADY };

enum {
    /* In events. Traces count in ticks, so these two are part of their format. */
    TICK = 2048,
    FIRST_TICK = 16 * TICK,
    /* A wait lasts this long before the first leap ends it, and half as long before each next. */
    LONGEST_WAIT = FIRST_TICK,
    /* A test may check that each worker has done something. */
    FAIR_SHARE = 512,
    /* A place that has read the clock this often, over LONGEST_WAIT events, is in a loop. A
     * framework reads it about ten times to time one test. */
    LOOP_READINGS = 16,
    /* Such a loop overshoots its deadline by at most this part of its length. */
    LOOP_GROWTH = 8,
    /* Instrumented code takes 1 to 10 ns for an event, so no watchdog should mind this. */
    STEADY_NS = 32,
    /* Two schedules are alike in length if they differ by at most this part. */
    ALIKE = 8,
    MILLISECOND = 1000000
};
/* A loop that outlasts this only takes timestamps. */
#define LONGEST_LOOP_NS (600 * UINT64_C(1000) * MILLISECOND)

RB_TRAVELS uint32_t rb_next_tick = UINT32_MAX;

static RB_TRAVELS struct haste {
    enum pace pace;
    bool was_noticed; /* a leap may have shown in a reading of the clock, or in another timeout */
    uint32_t long_wait;
    uint64_t last_wait;
    uint32_t woken;       /* the thread whose long wait has just been ended, plus 1; or 0 */
    uint32_t phase_began; /* when that last happened. These four are events */
    uint32_t last_leap;
    uint32_t last_reading;
    uint32_t last_loop_reading;
    uint64_t gained;
    uint64_t gained_by_loops;
    struct reader {
        uint64_t place;
        uint32_t first_event, count;
    } readers[16];
} haste;

void rb_haste_begin(void) {
    rb_next_tick = FIRST_TICK;
}

void rb_haste_set_pace(bool is_replay, bool systematic) {
    const struct rb_haste_memory *known = &rb_block_memory->haste;
    struct rb_choice recorded = {.kind = RB_CHOICE_HASTE};
    rb_follow_choice(&recorded);
    /* A systematic search needs the same clock in all its schedules. */
    haste.pace = is_replay                                                     ? recorded.value
                 : systematic || known->stays_steady || known->doubted.failure ? STEADY
                                                                               : QUICK;
    haste.long_wait = LONGEST_WAIT;
    if (haste.pace == UNHURRIED)
        rb_next_tick = UINT32_MAX;
}

void rb_haste_note_reading(rb_site site) {
    uint64_t place = rb_hash_place(site, rb_calls.context);
    struct reader *reader = &haste.readers[rb_mix(place) % RB_COUNT(haste.readers)];
    /* Two places of one loop may share an entry, and must not keep each other out of it. */
    if (reader->place != place && reader->count < LOOP_READINGS)
        *reader = (struct reader){place, rb_now.events, reader->count / 2};
    haste.last_reading = rb_now.events;
    if (++reader->count >= LOOP_READINGS && rb_now.events - reader->first_event >= LONGEST_WAIT)
        haste.last_loop_reading = rb_now.events;
}

static uint32_t events_waited(const struct rb_thread *thread) {
    return rb_now.events - RB_MAX(thread->last_event, haste.phase_began);
}

/* A long sleep ends one phase of a test. Its thread must get to begin the next, and that must get
 * its chance to end before a watchdog is woken. */
static bool awaits_new_phase(void) {
    for (uint32_t i = 0; i < rb_threads.count && haste.woken; i++) {
        const struct rb_thread *thread = rb_threads.all[i];
        if (thread->life.id + 1 == haste.woken && thread->last_event < haste.last_leap &&
            thread->next.state == RB_THREAD_RUNNABLE)
            return true;
    }
    haste.phase_began = haste.woken ? rb_now.events : haste.phase_began;
    haste.woken = 0;
    return false;
}

/* Of the timed waits that have lasted long, the one that ends first; or NULL. */
static const struct rb_thread *first_long_wait(void) {
    const struct rb_thread *first = NULL;
    for (uint32_t i = 0; i < rb_clock.timer_count; i++) {
        const struct rb_thread *thread = rb_clock.timers[i];
        if (thread->next.state == RB_THREAD_BLOCKED && thread->wait.deadline > rb_time() &&
            events_waited(thread) >= haste.long_wait &&
            (!first || thread->wait.deadline < first->wait.deadline))
            first = thread;
    }
    return first;
}

static bool has_starved_worker(void) {
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        const struct rb_thread *thread = rb_threads.all[i];
        if ((thread->next.state == RB_THREAD_RUNNABLE || rb_is_blocked_on_lock(thread)) &&
            rb_cpu_time_of(thread) < FAIR_SHARE)
            return true;
    }
    return false;
}

static bool would_notice_leap_for(const struct rb_thread *sleeper) {
    for (uint32_t i = 0; i < rb_clock.timer_count; i++)
        if (rb_clock.timers[i] != sleeper && rb_clock.timers[i]->next.op != RB_OP_SLEEP &&
            rb_clock.timers[i]->wait.deadline <= sleeper->wait.deadline)
            return true;
    return haste.last_reading > sleeper->last_event;
}

static uint64_t steady_leap(void) {
    uint64_t owed = (uint64_t)(rb_now.events - haste.last_leap) * STEADY_NS;
    bool is_awaited = rb_clock.timer_count || haste.last_loop_reading > haste.last_leap;
    return is_awaited && owed >= MILLISECOND ? owed : 0;
}

/* To pass another's deadline, the clock may only double what it has gained. So a watchdog's wait
 * does not swallow the test's own sleep, and a thread that often naps does not hold the clock back.
 */
static uint64_t leap_towards_end_of_wait(const struct rb_thread *sleeper) {
    const struct rb_thread *first = rb_first_timer();
    uint64_t most = RB_MAX(first->wait.deadline, rb_time() + haste.gained);
    haste.was_noticed |= would_notice_leap_for(sleeper);
    haste.long_wait = RB_MAX(haste.long_wait / 2, TICK);
    if (sleeper->wait.deadline > most && haste.gained)
        return most - rb_time();
    sleeper = haste.gained ? sleeper : first;
    haste.last_wait = sleeper->next.site;
    haste.woken =
        !haste.gained || events_waited(sleeper) >= LONGEST_WAIT ? sleeper->life.id + 1 : 0;
    return sleeper->wait.deadline - RB_MIN(sleeper->wait.deadline, rb_time());
}

static uint64_t quick_leap(void) {
    if (awaits_new_phase()) {
        rb_fairness_jitter();
        return 0;
    }
    const struct rb_thread *sleeper = first_long_wait();
    bool loops = haste.last_loop_reading > haste.last_leap &&
                 haste.gained_by_loops < LONGEST_LOOP_NS &&
                 !rb_block_memory->haste.loops_take_timestamps;
    if (!sleeper && !loops)
        return 0;
    if (rb_now.events - haste.last_leap < 8 * LONGEST_WAIT && has_starved_worker()) {
        rb_fairness_jitter();
        return 0;
    }
    if (loops) {
        uint64_t leap =
            RB_MAX(RB_MAX(steady_leap(), MILLISECOND), haste.gained_by_loops / LOOP_GROWTH);
        haste.gained_by_loops += leap;
        haste.was_noticed = true;
        return leap;
    }
    return sleeper->next.site == rb_block_memory->haste.distrusted_wait
               ? steady_leap()
               : leap_towards_end_of_wait(sleeper);
}

static uint32_t microseconds_to_gain(void) {
    uint64_t leap = haste.pace == QUICK ? quick_leap() : steady_leap();
    return (uint32_t)RB_MIN((leap + 999) / 1000, UINT32_MAX);
}

void rb_haste_tick(void) {
    if (haste.last_loop_reading || rb_clock.timer_count)
        rb_need_search();
    struct rb_choice leap = {.kind = RB_CHOICE_HASTE, .ordinal = rb_next_tick / TICK};
    rb_next_tick += RB_MIN(TICK, UINT32_MAX - rb_next_tick);
    if (rb_following.run)
        rb_follow_choice(&leap);
    else
        leap.value = microseconds_to_gain();
    if (!leap.value)
        return;
    if (!haste.gained) {
        rb_record_choice(&(struct rb_choice){.kind = RB_CHOICE_HASTE, .value = haste.pace});
        rb_assume("haste", "the clock",
                  "ran faster while threads worked, so a test that works for a set time did less");
    }
    rb_record_choice(&leap);
    haste.last_leap = rb_now.events;
    haste.gained += leap.value * UINT64_C(1000);
    rb_clock.skipped += leap.value * UINT64_C(1000);
}

static uint64_t *place_among_believed(uint64_t failure) {
    return &rb_block_memory->haste.believed[rb_mix(failure) % RB_BELIEVED_FAILURES];
}

/* If nobody saw the leaps, and as little work has passed in as much time, it could really happen.
 */
static bool could_really_happen(const struct rb_quick_run *run) {
    const struct rb_haste_memory *known = &rb_block_memory->haste;
    return !run->was_noticed && known->most_gained >= run->gained - run->gained / ALIKE &&
           known->fewest_events - known->fewest_events / ALIKE <= run->events;
}

/* The same seed has just run at the steady pace. */
static bool believes_second_run(uint64_t failure, bool reached_bound) {
    struct rb_haste_memory *known = &rb_block_memory->haste;
    struct rb_quick_run doubted = known->doubted;
    known->doubted.failure = 0;
    bool waits_for_time = reached_bound || haste.gained >= doubted.gained / 2;
    if (waits_for_time && (failure == doubted.failure || could_really_happen(&doubted))) {
        *place_among_believed(doubted.failure) = doubted.failure;
        return false;
    }
    /* Where some quick schedules pass, only the last leap was too much. */
    known->stays_steady = !waits_for_time && !failure && !known->most_gained;
    if (!failure && known->suspect_wait == doubted.last_wait)
        known->distrusted_wait = doubted.last_wait;
    known->suspect_wait = doubted.last_wait;
    return true;
}

bool rb_haste_believes(uint64_t failure, bool reached_bound) {
    struct rb_haste_memory *known = &rb_block_memory->haste;
    if (known->doubted.failure)
        return believes_second_run(failure, reached_bound);
    if (haste.pace != QUICK || !haste.gained)
        return true;
    known->loops_take_timestamps |= haste.gained_by_loops >= LONGEST_LOOP_NS;
    if (!failure && !reached_bound) {
        known->fewest_events =
            known->most_gained ? RB_MIN(known->fewest_events, rb_now.events) : rb_now.events;
        known->most_gained = RB_MAX(known->most_gained, haste.gained);
    }
    if (!failure || *place_among_believed(failure) == failure)
        return true;
    known->doubted = (struct rb_quick_run){failure, haste.gained, haste.last_wait, rb_now.events,
                                           haste.was_noticed};
    return false;
}
