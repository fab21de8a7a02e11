#include "scheduler/decide/pick.h"

#include "scheduler/base/channel.h"
#include "scheduler/core/clock.h"
#include "scheduler/core/runnable.h"
#include "scheduler/decide/choice.h"
#include "scheduler/decide/fairness.h"
#include "scheduler/decide/follow.h"
#include "scheduler/decide/handover.h"
#include "scheduler/decide/proof.h"
#include "scheduler/decide/spin.h"
#include "scheduler/decide/spin_budget.h"
#include "scheduler/report/deadlock.h"

/* Spinners are offered again this often, in points, in case they watch what we cannot see. */
enum { RECALL_PERIOD = 512 };

static struct picker {
    const struct rb_strategy *strategy;
    void *state;
    uint32_t steps;
    uint32_t yielder;
    uint32_t spin_began; /* the event at which the last turn went to a spinner, or 0 */
    bool offers_stalls;
} picker;

static void *begin_calmly(const void *memory RB_UNUSED,
                          const struct rb_schedule *schedule RB_UNUSED) {
    return NULL;
}

static uint32_t choose_calmly(void *state RB_UNUSED, const struct rb_point *point) {
    uint32_t last = rb_number(rb_now.thread);
    uint32_t best = 0;
    for (uint32_t i = 1; i < point->offered_count; i++)
        if (point->offered[i]->thread - last < point->offered[best]->thread - last)
            best = i;
    return best;
}

static uint32_t decide_calmly(void *state RB_UNUSED, enum rb_choice_kind kind RB_UNUSED,
                              uint32_t bound RB_UNUSED) {
    return 0;
}

const struct rb_strategy rb_calm_strategy = {
    .version = RB_STRATEGY_VERSION,
    .name = "calm",
    .begin = begin_calmly,
    .choose = choose_calmly,
    .decide = decide_calmly,
};

void rb_pick_begin(const struct rb_strategy *strategy, void *state,
                   const struct rb_schedule *schedule) {
    bool varied = strategy != &rb_calm_strategy && !strategy->systematic;
    picker = (struct picker){
        .strategy = strategy,
        .state = state,
        .yielder = RB_NONE,
        .offers_stalls = strategy->systematic || (varied && rb_mix(~schedule->seed) % 2),
    };
    rb_choices_begin(strategy, state);
    rb_fairness_begin(schedule, varied, strategy->systematic);
    rb_handover_begin(schedule->seed, varied);
    rb_spin_begin(schedule->seed, varied, strategy->systematic);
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
    struct rb_turn turn = {offered[index], .stalls = index >= count};
    if (turn.stalls)
        rb_jump_to_deadline(turn.thread, count > 0 || rb_runnable.count > 0);
    return turn;
}

static bool all_timers_spin_for_ever(void) {
    for (uint32_t i = 0; i < rb_clock.timer_count; i++)
        if (!rb_spins_for_ever(rb_clock.timers[i]))
            return false;
    return true;
}

static struct rb_turn turn_to_spin(struct rb_thread *spinner) {
    rb_set_state(spinner, RB_THREAD_RUNNABLE);
    return (struct rb_turn){.thread = spinner};
}

/* Every thread is spinning or blocked. */
static struct rb_turn pick_when_idle(struct rb_thread *self) {
    struct rb_thread *prover = rb_pursue_proof();
    if (prover)
        return rb_can_run(prover) ? turn_to_spin(prover) : ask(self, &prover, 0, 1);

    struct rb_thread *sleeper = rb_first_timer();
    bool soon = sleeper && rb_may_stall_for(sleeper) &&
                (picker.offers_stalls || sleeper->next.op == RB_OP_SLEEP);
    struct rb_thread *spinner = rb_next_spinner(soon);
    if (!spinner && !sleeper && !rb_giving_way.count)
        rb_report_deadlock();
    if (!spinner && (!sleeper || ((!soon || rb_is_spinning(&sleeper->spin)) &&
                                  all_timers_spin_for_ever() && !rb_next_spinner(false)))) {
        spinner = rb_next_computation();
        if (!spinner)
            rb_report_endless_loops();
    }
    if (spinner)
        return turn_to_spin(spinner);
    if (soon && rb_giving_way.count)
        rb_clock.stall_left -= sleeper->wait.deadline - rb_time();
    return ask(self, &sleeper, 0, 1);
}

void (*rb_before_idling)(void);
struct rb_object *rb_polled_object;

uintptr_t rb_polled_address(void) {
    rb_polled_object = rb_object_at((uintptr_t)&rb_polled_object);
    return rb_polled_object->address;
}

RB_INLINE struct rb_turn pick(struct rb_thread *self) {
    if (rb_unlikely(rb_polled_object))
        rb_recheck(rb_polled_object);
    if (rb_unlikely(rb_runnable.count == 0) && rb_before_idling && rb_giving_way.count == 0)
        rb_before_idling();
    if (rb_unlikely(rb_time() >= rb_clock.next_deadline))
        rb_expire_timers();
    if (rb_unlikely(rb_following.run)) {
        struct rb_turn turn = rb_follow_turn(self);
        if (turn.thread || turn.is_elsewhere)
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
    uint32_t member = rb_unlikely(rb_family.count) ? rb_next_member() : rb_own_member;
    if (rb_unlikely(member != rb_own_member))
        return (struct rb_turn){.is_elsewhere = true, .member = member};
    if (rb_unlikely(rb_runnable.count == 0))
        return pick_when_idle(self);

    struct rb_thread *owed =
        rb_unlikely(rb_now.events >= rb_fairness_due) ? rb_fair_turn(self, &picker.yielder) : NULL;
    if (owed) {
        bool runnable = owed->next.state == RB_THREAD_RUNNABLE;
        return ask(self, &owed, runnable, !runnable);
    }
    uint32_t stall_count = picker.offers_stalls && rb_clock.timer_count ? offer_stalls() : 0;
    return ask(self, rb_runnable.threads, rb_runnable.count, stall_count);
}

struct rb_turn rb_pick(struct rb_thread *self) {
    if (rb_unlikely(picker.spin_began))
        rb_fairness_excuse(rb_now.events - picker.spin_began);
    for (;;) {
        struct rb_turn turn = pick(self);
        picker.spin_began = turn.thread && turn.thread->spin.free_repeats ? rb_now.events : 0;
        if (rb_likely(!rb_family.count))
            return turn;
        if (!turn.is_elsewhere) {
            turn.was_away = rb_end_absence();
            return turn;
        }
        rb_hand_over(self, turn.member);
    }
}
