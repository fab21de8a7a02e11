#include "scheduler/decide/choice.h"

#include "scheduler/base/channel.h"
#include "scheduler/core/now.h"
#include "scheduler/decide/follow.h"
#include "scheduler/decide/record.h"

static struct chooser {
    const struct rb_strategy *strategy;
    void *state;
    uint32_t surprises;
    bool has_entropy;
    uint32_t entropy;
} chooser;

void rb_choices_begin(const struct rb_strategy *strategy, void *state) {
    chooser = (struct chooser){strategy, .state = state};
}

/* Each choice has a generator of its own, so making one moves no other. */
static uint32_t draw(const struct rb_choice *choice, uint32_t bound) {
    static const uint32_t odds[] = {2, 2, 8, 64};
    uint64_t schedule = rb_hash(rb_mix(rb_now.seed), choice->kind);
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
        return rb_now.seed % 3 == 0;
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
    else if (chooser.strategy->decide)
        choice.value = chooser.strategy->decide(chooser.state, kind, bound);
    else
        choice.value = draw(&choice, bound);
    if (choice.value >= bound)
        rb_refuse("the strategy '%s' decided on %u where the bound is %u", chooser.strategy->name,
                  choice.value, bound);
    if (choice.value)
        rb_record_choice(&choice);
    return choice.value;
}

bool rb_surprise(struct rb_thread *self, enum rb_choice_kind kind) {
    bool happens = chooser.surprises < RB_MAX_SURPRISES && rb_choose(self, kind, 2);
    chooser.surprises += happens;
    return happens;
}

uint32_t rb_schedule_entropy(bool only_for_ids) {
    if (chooser.has_entropy || !rb_process.after_snapshot)
        return chooser.entropy;
    /* Ids need not vary, and a systematic search could never try every value. */
    static bool ids_are_given;
    if (only_for_ids && chooser.strategy->systematic) {
        ids_are_given = true;
        return 0;
    }
    chooser.has_entropy = true;
    if (!ids_are_given) /* It is main's whoever asks, so it keeps its place in a reordered trace. */
        chooser.entropy = rb_choose(rb_threads.all[0], RB_CHOICE_ENTROPY, UINT32_MAX);
    else if (chooser.strategy->decide) /* It must stay 0, but the search has to hear of it. */
        chooser.strategy->decide(chooser.state, RB_CHOICE_ENTROPY, UINT32_MAX);
    return chooser.entropy;
}
