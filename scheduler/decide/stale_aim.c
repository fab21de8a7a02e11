#include "scheduler/decide/stale_aim.h"

#include "scheduler/base/channel.h"
#include "scheduler/core/now.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/decide/choice.h"
#include "scheduler/decide/follow.h"

enum {
    /* A bug that needs no stale load is easier to read without one, so it gets the first chance. */
    PLAIN_SCHEDULES = 6,
    /* In a schedule that aims by its seed. Its trace stays small, and the rest of it fast. */
    MOST_STALE_LOADS = 256,
    /* A loop that has repeated so often is polling, and comes to see the store. */
    POLLING_REPEATS = 3
};

static struct aim {
    bool is_allowed;
    bool was_dormant; /* it is allowed, but the block knew of no load to aim at */
    bool searches;    /* loads that no plan speaks for may be stale */
    bool is_seeded;
    bool goes_for_oldest;
    uint32_t places, of_places; /* it aims at about so many of these, */
    uint32_t odds;              /* and there at one load in so many */
    uint32_t left;
    uint64_t salt;
} aim;

static const char *unfollowed_library;

void rb_forbid_stale_loads(const char *library) {
    unfollowed_library = library;
}

static void aim_by_seed(const struct rb_schedule *schedule) {
    static const uint32_t odds[] = {1, 1, 1, 1, 2, 2, 2, 4, 16, 256};
    uint64_t generator = rb_hash(schedule->seed, RB_CHOICE_STALE_LOAD);
    aim.is_seeded = true;
    aim.searches = schedule->index >= PLAIN_SCHEDULES && rb_draw_below(&generator, 3) > 0;
    aim.of_places = rb_block_memory->weak_load_count;
    aim.places = rb_draw_below(&generator, 4) ?: aim.of_places;
    aim.odds = odds[rb_draw_below(&generator, RB_COUNT(odds))];
    aim.goes_for_oldest = rb_draw_below(&generator, 2);
    aim.left = MOST_STALE_LOADS;
    aim.salt = rb_draw(&generator);
}

void rb_stale_aim_begin(const struct rb_strategy *strategy, const struct rb_schedule *schedule,
                        bool is_allowed) {
    bool has_targets = rb_block_memory->weak_load_count > 0;
    aim =
        (struct aim){is_allowed, is_allowed && !has_targets, .searches = is_allowed && has_targets};
    if (aim.searches && !strategy->decide)
        aim_by_seed(schedule);
    rb_now.keeps_stores = aim.searches || rb_plan_chooses(RB_CHOICE_STALE_LOAD);
}

bool rb_stale_loads_begin(void) {
    return aim.was_dormant && rb_block_memory->weak_load_count > 0;
}

void rb_assume_memory_model(void) {
    if (aim.is_allowed && unfollowed_library)
        rb_assume("memory-model", unfollowed_library,
                  "is prebuilt and is called through pointers, so every load saw the newest store; "
                  "build it with 'racebench cc' to let loads miss stores");
    else if (aim.is_allowed || rb_now.keeps_stores)
        rb_assume("memory-model", "loads could miss stores,",
                  "but none saw a later store (load buffering) or missed one across a sleep, a "
                  "wake-up or a system call, and stores to one object and seq_cst operations took "
                  "effect in the order in which they ran");
    else if (rb_process.after_snapshot)
        rb_assume_newest_stores();
}

void rb_could_miss_store(const struct rb_thread *self) {
    rb_note_weak_load(rb_hash_place(self->next.site, self->next.context));
    rb_assume_memory_model();
}

static struct rb_choice choice_of(const struct rb_thread *self) {
    return (struct rb_choice){self->life.id, RB_CHOICE_STALE_LOAD,
                              .ordinal = self->choices_made[RB_CHOICE_STALE_LOAD]};
}

static uint64_t generator_of(const struct rb_choice *choice) {
    return rb_hash(aim.salt, (uint64_t)choice->thread << 32 | choice->ordinal);
}

bool rb_is_aimed_at(const struct rb_thread *self) {
    struct rb_choice choice = choice_of(self);
    if (unfollowed_library)
        return false;
    if (rb_follow_choice(&choice))
        return choice.value > 0;
    if (!aim.searches || self->spin.repeats >= POLLING_REPEATS)
        return false;
    if (!aim.is_seeded)
        return true;
    uint64_t of_place = aim.salt + rb_hash_place(self->next.site, self->next.context);
    uint64_t of_load = ~generator_of(&choice);
    return rb_draw_below(&of_place, aim.of_places) < aim.places &&
           rb_draw_below(&of_load, aim.odds) == 0;
}

struct rb_choice rb_choose_staleness(const struct rb_thread *self, uint32_t bound) {
    struct rb_choice choice = choice_of(self);
    uint64_t generator = generator_of(&choice);
    choice.value = aim.goes_for_oldest ? bound - 1 : 1 + rb_draw_below(&generator, bound - 1);
    choice.value = rb_make_choice(choice, bound);
    if (aim.is_seeded && choice.value && --aim.left == 0)
        aim.searches = false;
    return choice;
}
