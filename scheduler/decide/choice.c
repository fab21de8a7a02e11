#include "scheduler/decide/choice.h"

#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/core/now.h"
#include "scheduler/decide/follow.h"
#include "scheduler/decide/record.h"

static struct chooser {
    const struct rb_strategy *strategy;
    void *state;
} chooser;

static RB_TRAVELS struct made {
    uint32_t surprises;
    uint32_t faults;
    bool ids_are_given;
    uint32_t once; /* a bit for each kind that rb_choose_once has chosen */
    uint32_t values[RB_CHOICE_COUNT];
} made;

void rb_choices_begin(const struct rb_strategy *strategy, void *state) {
    chooser = (struct chooser){strategy, state};
}

void rb_choices_forget(void) {
    made = (struct made){0};
}

/* Each choice has a generator of its own, so making one moves no other. */
static uint32_t draw(const struct rb_choice *choice, uint32_t bound) {
    static const uint32_t odds[] = {2, 2, 8, 64}, fault_odds[] = {2, 4, 16, 64, 512, 4096};
    uint64_t schedule = rb_hash(rb_mix(rb_now.seed), choice->kind);
    uint64_t generator = rb_hash(schedule, (uint64_t)choice->thread << 32 | choice->ordinal);
    switch (choice->kind) {
    case RB_CHOICE_SPURIOUS_WAKE:
    case RB_CHOICE_WEAK_CAS:
    case RB_CHOICE_SHORT_READ:
    case RB_CHOICE_EARLY_SIGNAL:
        /* A surprise can mask a lost wake-up, so most schedules have none. The others have theirs
         * early or late, at a rate of one in 2, 8 or 64. */
        schedule = rb_mix(schedule);
        return schedule % 3 == 0 &&
               rb_draw_below(&generator, odds[schedule / 3 % RB_COUNT(odds)]) == 0;
    case RB_CHOICE_THREAD_FAULT:
    case RB_CHOICE_ALLOCATION_FAULT:
        /* They were asked for, and a program may allocate thousands of times before it matters. */
        return rb_draw_below(&generator, fault_odds[rb_mix(schedule) % RB_COUNT(fault_odds)]) == 0;
    case RB_CHOICE_HEAP_REUSE:
        return rb_now.seed % 3 == 0;
    case RB_CHOICE_STALE_LOAD:
        return choice->value;
    default:
        return rb_draw_below(&generator, bound);
    }
}

uint32_t rb_make_choice(struct rb_choice choice, uint32_t bound) {
    rb_need_search();
    /* In an edited plan, a load that has fewer stores to go back by reads the oldest. */
    if (rb_follow_choice(&choice))
        choice.value = choice.kind == RB_CHOICE_STALE_LOAD ? RB_MIN(choice.value, bound - 1)
                                                           : choice.value % bound;
    else if (chooser.strategy->decide)
        choice.value = chooser.strategy->decide(chooser.state, choice.kind, bound);
    else
        choice.value = draw(&choice, bound);
    if (choice.value >= bound)
        rb_refuse("the strategy '%s' decided on %u where the bound is %u", chooser.strategy->name,
                  choice.value, bound);
    if (choice.value)
        rb_record_choice(&choice);
    return choice.value;
}

uint32_t rb_choose(struct rb_thread *self, enum rb_choice_kind kind, uint32_t bound) {
    return bound <= 1
               ? 0
               : rb_make_choice(
                     (struct rb_choice){self->life.id, kind, self->choices_made[kind]++, 0}, bound);
}

/* It is main's whoever asks, so it keeps its place in a reordered trace. */
uint32_t rb_choose_once(enum rb_choice_kind kind, uint32_t bound) {
    if (!(made.once >> kind & 1))
        made.values[kind] = rb_make_choice((struct rb_choice){.kind = kind}, bound);
    made.once |= 1U << kind;
    return made.values[kind];
}

static bool happens(struct rb_thread *self, enum rb_choice_kind kind, uint32_t *count,
                    uint32_t most) {
    bool does = *count < most && rb_choose(self, kind, 2);
    *count += does;
    return does;
}

bool rb_surprise(struct rb_thread *self, enum rb_choice_kind kind) {
    return happens(self, kind, &made.surprises, RB_MAX_SURPRISES);
}

bool rb_call_fails(struct rb_thread *self, enum rb_fault fault) {
    enum rb_choice_kind kind =
        fault == RB_FAULT_THREAD ? RB_CHOICE_THREAD_FAULT : RB_CHOICE_ALLOCATION_FAULT;
    return rb_config.faults & fault && rb_process.after_snapshot &&
           happens(self, kind, &made.faults, RB_MAX_FAULTS);
}

uint32_t rb_schedule_entropy(bool only_for_ids) {
    if (!rb_process.after_snapshot || !chooser.strategy)
        return made.values[RB_CHOICE_ENTROPY];
    rb_need_search();
    bool is_chosen = made.once >> RB_CHOICE_ENTROPY & 1;
    /* Ids need not vary, and a systematic search could never try every value. */
    if (!is_chosen && only_for_ids && chooser.strategy->systematic) {
        made.ids_are_given = true;
        return 0;
    }
    /* It must then stay 0, but the search has to hear of it. */
    if (!is_chosen && made.ids_are_given) {
        made.once |= 1U << RB_CHOICE_ENTROPY;
        if (chooser.strategy->decide)
            chooser.strategy->decide(chooser.state, RB_CHOICE_ENTROPY, UINT32_MAX);
    }
    return rb_choose_once(RB_CHOICE_ENTROPY, UINT32_MAX);
}
