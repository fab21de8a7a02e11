#include "scheduler/core/pick.h"

#include "scheduler/core/clock.h"
#include "scheduler/core/follow.h"
#include "scheduler/core/record.h"
#include "scheduler/core/runnable.h"
#include "scheduler/detect/deadlock.h"
#include "scheduler/report/channel.h"

enum {
    /* Spinners are offered again this often, in points, in case they watch what we cannot see. */
    RECALL_PERIOD = 512,
    /* Some loops wait without looking like a spin, so no thread runs on for more than its
     * *patience*, in events, while another could. But a bug may need a thread to be delayed for all
     * of a schedule. So patience is at least twice what the program needs when nothing waits that
     * way, judged by its shortest schedule and its longest fair one; and some schedules try more.
     */
    LEAST_PATIENCE = 1 << 10,
    LONGER_PATIENCE = 1 << 15,
    FIRST_PATIENCE = 1 << 19,
    /* The points that a starved thread then gets to itself. */
    AMENDS = 64,
    /* Threads that back off and retry can be kept in each other's way for ever, though none
     * starves. So a schedule that outlasts its patience now and then runs this many points at
     * random. */
    SHAKE = 256
};

static struct picker {
    const struct rb_strategy *strategy;
    void *state;
    uint64_t seed;
    uint32_t steps;
    uint32_t yielder;
    uint32_t surprises;
    bool offers_stalls;
    uint32_t patience;
    uint32_t next_audit; /* the event at which to look for a starved thread */
    struct rb_thread *starved;
    uint32_t amends_left;
    uint32_t shake_left;
    bool varied;
} picker;

static void *begin_calmly(const void *memory, const struct rb_schedule *schedule) {
    (void)memory, (void)schedule;
    return NULL;
}

static uint32_t choose_calmly(void *state, const struct rb_point *point) {
    (void)state;
    uint32_t last = rb_number(rb_now.thread);
    uint32_t best = 0;
    for (uint32_t i = 1; i < point->offered_count; i++)
        if (point->offered[i]->thread - last < point->offered[best]->thread - last)
            best = i;
    return best;
}

static uint32_t decide_calmly(void *state, enum rb_choice_kind kind, uint32_t bound) {
    (void)state, (void)kind, (void)bound;
    return 0;
}

const struct rb_strategy rb_calm_strategy = {
    .version = RB_STRATEGY_VERSION,
    .name = "calm",
    .begin = begin_calmly,
    .choose = choose_calmly,
    .decide = decide_calmly,
};

static uint32_t patience_of(const struct rb_schedule *schedule) {
    if (schedule->index == 0)
        return FIRST_PATIENCE;
    uint32_t least = schedule->index % 8 == 0 ? LONGER_PATIENCE : LEAST_PATIENCE;
    uint32_t needed = RB_MAX(rb_lore->longest_schedule, rb_lore->shortest_schedule);
    return RB_MAX(least, 2 * RB_MIN(needed, UINT32_MAX / 2));
}

void rb_pick_begin(const struct rb_strategy *strategy, void *state,
                   const struct rb_schedule *schedule) {
    bool varied = strategy != &rb_calm_strategy && !strategy->systematic;
    picker = (struct picker){
        .strategy = strategy,
        .state = state,
        .seed = schedule->seed,
        .yielder = RB_NONE,
        .varied = varied,
        .offers_stalls = strategy->systematic || (varied && rb_mix(~schedule->seed) % 2),
        .patience = varied                 ? patience_of(schedule)
                    : strategy->systematic ? FIRST_PATIENCE
                                           : LONGER_PATIENCE,
    };
    picker.next_audit = picker.patience;
    rb_spin_begin(schedule->seed, varied);
}

void rb_pick_learn(bool failed) {
    if (!failed && (!rb_lore->shortest_schedule || rb_now.events < rb_lore->shortest_schedule))
        rb_lore->shortest_schedule = rb_now.events;
    if (!picker.starved)
        rb_lore->longest_schedule = RB_MAX(rb_lore->longest_schedule, rb_now.events);
}

/* A busy thread must not keep a sleeping one waiting for a billion events either. */
static bool can_starve(const struct rb_thread *thread) {
    return rb_can_run(thread) || (thread->next.state == RB_THREAD_BLOCKED &&
                                  thread->next.op == RB_OP_SLEEP && rb_may_stall_for(thread));
}

/* Finds the thread that has waited longest, if it has waited too long. */
static void audit(struct rb_thread *self) {
    /* At uneven times, or a loop could hold the lock that another needs at every audit. */
    uint32_t period =
        picker.patience / 8 + (uint32_t)(rb_mix(rb_now.events) % (picker.patience / 4));
    picker.next_audit = rb_now.events + RB_MIN(period, UINT32_MAX - rb_now.events);
    uint32_t longest = picker.patience;
    for (uint32_t i = 0; i < rb_threads.count; i++) {
        struct rb_thread *thread = rb_threads.all[i];
        uint32_t waited = rb_now.events - RB_MAX(thread->last_event, thread->create_event);
        if (thread != self && waited >= longest && can_starve(thread)) {
            longest = waited;
            picker.starved = thread;
            picker.amends_left = AMENDS;
            picker.yielder = rb_number(self);
        }
    }
    if (picker.amends_left && picker.starved->next.state == RB_THREAD_GIVING_WAY)
        rb_set_state(picker.starved, RB_THREAD_RUNNABLE);
    picker.shake_left = picker.varied && !picker.amends_left ? SHAKE : 0;
}

/* Lists the timed waits that may end early after the runnable threads, and returns their number. */
static uint32_t offer_stalls(void) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < rb_clock.timer_count; i++) {
        struct rb_thread *thread = rb_clock.timers[i];
        if (thread->next.state == RB_THREAD_BLOCKED && rb_may_stall_for(thread) &&
            !rb_is_spinning(&thread->spin))
            rb_runnable.threads[rb_runnable.count + count++] = thread;
    }
    return count;
}

static struct rb_turn ask(struct rb_thread *self, struct rb_thread **offered, uint32_t count,
                          uint32_t stall_count) {
    bool self_offered = self->next.state == RB_THREAD_RUNNABLE && offered == rb_runnable.threads;
    struct rb_point point = {
        .offered = (const struct rb_event *const *)offered,
        .offered_count = count + stall_count,
        .current = self_offered         ? self->position
                   : offered[0] == self ? 0
                                        : RB_NONE,
        .threads = (const struct rb_event *const *)rb_threads.all,
        .thread_count = rb_threads.count,
        .step = picker.steps++,
        .yielder = picker.yielder,
        .last_wrote = rb_now.last_wrote,
    };
    picker.yielder = RB_NONE;
    for (uint32_t i = count; i < point.offered_count; i++)
        offered[i]->next.stalls = true;
    uint32_t index = picker.strategy->choose(picker.state, &point);
    for (uint32_t i = count; i < point.offered_count; i++)
        offered[i]->next.stalls = false;

    if (rb_unlikely(index >= point.offered_count))
        rb_refuse("the strategy '%s' chose index %u among %u threads", picker.strategy->name, index,
                  point.offered_count);
    struct rb_turn turn = {offered[index], index >= count};
    if (turn.stalls)
        rb_jump_to_deadline(turn.thread, count > 0 || rb_runnable.count > 0);
    return turn;
}

static bool all_timers_spun_out(void) {
    for (uint32_t i = 0; i < rb_clock.timer_count; i++)
        if (!rb_spun_out(rb_clock.timers[i]))
            return false;
    return true;
}

/* Every thread is spinning or blocked. */
static struct rb_turn pick_in_a_lull(struct rb_thread *self) {
    struct rb_thread *sleeper = rb_first_timer();
    bool soon = sleeper && rb_may_stall_for(sleeper) &&
                (picker.offers_stalls || sleeper->next.op == RB_OP_SLEEP);
    struct rb_thread *spinner = rb_next_spinner(soon);
    if (spinner) {
        rb_set_state(spinner, RB_THREAD_RUNNABLE);
        return (struct rb_turn){spinner, false};
    }
    if (!sleeper && !rb_giving_way.count)
        rb_report_deadlock();
    if (!sleeper)
        rb_report_livelock();
    if ((!soon || rb_is_spinning(&sleeper->spin)) && all_timers_spun_out() &&
        !rb_next_spinner(false))
        rb_report_livelock();
    if (soon && rb_giving_way.count)
        rb_clock.stall_left -= sleeper->deadline - rb_time();
    return ask(self, &sleeper, 0, 1);
}

void (*rb_before_a_lull)(void);

struct rb_turn rb_pick(struct rb_thread *self) {
    if (rb_unlikely(rb_runnable.count == 0) && rb_before_a_lull && rb_giving_way.count == 0)
        rb_before_a_lull();
    if (rb_unlikely(rb_time() >= rb_clock.next_deadline))
        rb_expire_timers();
    if (rb_unlikely(rb_follow.run)) {
        struct rb_turn turn = rb_follow_turn(self);
        if (turn.thread)
            return turn;
    }

    if (rb_unlikely(rb_giving_way.count) && picker.steps % RECALL_PERIOD == RECALL_PERIOD - 1)
        while (rb_giving_way.count)
            rb_set_state(rb_giving_way.threads[0], RB_THREAD_RUNNABLE);
    if (rb_unlikely(rb_is_spinning(&self->spin)) && self->next.state == RB_THREAD_RUNNABLE &&
        rb_spin_gives_way(self)) {
        rb_set_state(self, RB_THREAD_GIVING_WAY);
        picker.yielder = rb_number(self);
    }
    if (rb_unlikely(rb_runnable.count == 0))
        return pick_in_a_lull(self);

    if (rb_unlikely(rb_now.events >= picker.next_audit))
        audit(self);
    if (rb_unlikely(picker.amends_left)) {
        bool runnable = picker.starved->next.state == RB_THREAD_RUNNABLE;
        bool asleep = picker.amends_left == AMENDS && !runnable;
        picker.amends_left = runnable || asleep ? picker.amends_left - 1 : 0;
        if (runnable || asleep)
            return ask(self, &picker.starved, runnable, asleep);
    }
    if (rb_unlikely(picker.shake_left)) {
        picker.shake_left--;
        picker.starved = rb_runnable.threads[rb_mix(rb_now.events) % rb_runnable.count];
        return ask(self, &picker.starved, 1, 0);
    }
    uint32_t stall_count = picker.offers_stalls && rb_clock.timer_count ? offer_stalls() : 0;
    return ask(self, rb_runnable.threads, rb_runnable.count, stall_count);
}

/* Each choice has a generator of its own, so making one moves no other. */
static uint32_t draw(const struct rb_choice *choice, uint32_t bound) {
    static const uint32_t odds[] = {2, 2, 8, 64};
    uint64_t schedule = rb_hash(rb_mix(picker.seed), choice->kind);
    uint64_t generator = rb_hash(schedule, (uint64_t)choice->thread << 32 | choice->ordinal);
    switch (choice->kind) {
    case RB_CHOICE_SPURIOUS_WAKE:
    case RB_CHOICE_WEAK_CAS:
        /* A surprise can mask a lost wake-up, so most schedules have none. The others have theirs
         * early or late, at a rate of one in 2, 8 or 64. */
        schedule = rb_mix(schedule);
        return schedule % 3 == 0 &&
               rb_draw_below(&generator, odds[schedule / 3 % RB_COUNT(odds)]) == 0;
    case RB_CHOICE_HEAP_REUSE:
        return picker.seed % 3 == 0;
    default:
        return rb_draw_below(&generator, bound);
    }
}

uint32_t rb_choose(struct rb_thread *self, enum rb_choice_kind kind, uint32_t bound) {
    if (bound <= 1)
        return 0;
    struct rb_choice choice = {rb_number(self), kind, self->choices_made[kind]++, 0};
    if (rb_follow_choice(&choice))
        choice.value %= bound;
    else if (picker.strategy->decide)
        choice.value = picker.strategy->decide(picker.state, kind, bound);
    else
        choice.value = draw(&choice, bound);
    if (choice.value >= bound)
        rb_refuse("the strategy '%s' decided on %u where the bound is %u", picker.strategy->name,
                  choice.value, bound);
    if (choice.value)
        rb_record_choice(&choice);
    return choice.value;
}

bool rb_surprise(struct rb_thread *self, enum rb_choice_kind kind) {
    bool happens = picker.surprises < RB_MAX_SURPRISES && rb_choose(self, kind, 2);
    picker.surprises += happens;
    return happens;
}
