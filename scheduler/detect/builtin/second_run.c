/* A schedule in which a coarse record has raced is abandoned, and its seed runs again with exact
 * ones. Mostly the second run is the first over again, and so stands for it.
 *
 * It may go another way, as when it finds a file that the first has left, or is too slow for its
 * time. The first run is then the one that counts: its failure is brought back, each of its races
 * that has not been named is reported by its one known access, and a failure that only the second
 * has is dropped. */
#include "scheduler/detect/builtin/second_run.h"

#include "scheduler/decide/block_memory.h"
#include "scheduler/report/finding.h"

/* One for each site. */
static void open_race(struct rb_coarse_memory *memory, struct rb_open_race race) {
    for (uint32_t i = memory->open_count; i-- > 0;)
        if (memory->open[i].site == race.site)
            return;
    if (memory->open_count < RB_MAX_OPEN_RACES)
        memory->open[memory->open_count++] = race;
}

/* Any likeness will do. The heap may lie otherwise in the second run; x += y has one site only in
 * the first; and an access that the second skips as a repeat has been named as the earlier one. */
static void close_races(struct rb_coarse_memory *memory, struct rb_open_race named,
                        rb_site earlier_site) {
    for (uint32_t i = memory->open_count; i-- > 0;) {
        struct rb_open_race *race = &memory->open[i];
        if (race->site == named.site || race->address == named.address ||
            race->site == earlier_site)
            *race = memory->open[--memory->open_count];
    }
}

bool rb_try_to_name_race(const struct rb_access *old, const struct rb_access *access,
                         uintptr_t address, bool is_reported) {
    struct rb_coarse_memory *memory = &rb_block_memory->coarse;
    bool is_coarse = (old->flags | access->flags) & RB_COARSE;
    bool is_news = is_coarse || !rb_site_races(old->site) || !rb_site_races(access->site);
    struct rb_open_race race = {address, rb_now.thread->next.site};
    if (is_reported && memory->state == RB_RUNS_AGAIN)
        close_races(memory, race, old->site);
    else if (is_reported && is_news)
        open_race(memory, race);

    if (is_coarse)
        memory->state = RB_RACED_COARSELY;
    else
        memory->has_news |= is_news;
    return !is_coarse;
}

static void report_open_race(struct rb_open_race race, bool is_cut) {
    if (is_cut && rb_config.races_by_context) {
        rb_warn("an access raced, and the run that was to find with what was cut short; allow more "
                "time to see whether the suppressions cover that race");
        return;
    }
    struct rb_finding *finding = rb_finding_open(RB_DATA_RACE, race.site);
    if (!finding)
        return;
    rb_finding_say(finding,
                   "an access raced, but not when its seed ran again to find with what; %s",
                   is_cut ? "that run was cut short, so allow more time"
                          : "the program may depend on something outside it, such as a file");
    rb_finding_blame(finding, NULL, 0, race.site, "made the access");
    finding->reply.address = race.address;
}

static void end_first_run(struct rb_coarse_memory *memory) {
    struct rb_ending ending = rb_findings_ending();
    memory->state = RB_RUNS_AGAIN;
    memory->has_news = false;
    memory->events = rb_now.events;
    memory->checksum = rb_now.checksum;
    memory->failure = ending.failure;
    memory->reached_bound = ending.reached_bound;
    rb_findings_set_failure_aside();
}

static void end_second_run(const struct rb_coarse_memory *first) {
    struct rb_ending ending = rb_findings_ending();
    if (rb_now.events == first->events && rb_now.checksum == first->checksum &&
        ending.failure == first->failure && first->open_count == 0)
        return;
    /* Races come before a failure. The one that is brought back after them is the first run's,
     * unless that did not end by itself and so has no better verdict. */
    if (first->reached_bound)
        rb_findings_set_failure_aside();
    else
        rb_findings_drop_failure();
    for (uint32_t i = 0; i < first->open_count; i++)
        report_open_race(first->open[i], ending.reached_bound);
    rb_findings_bring_failure_back();
}

bool rb_detector_accept_run(void) {
    struct rb_coarse_memory *memory = &rb_block_memory->coarse;
    if (memory->state == RB_RACED_COARSELY) {
        end_first_run(memory);
        return false;
    }
    if (memory->state == RB_RUNS_AGAIN) {
        /* If it has taught nothing, the next schedule would need one too. But if it was too slow,
         * that one would time out for being exact. */
        bool stays_exact = !memory->has_news && !rb_findings_ending().reached_bound;
        memory->state = stays_exact ? RB_STAYS_EXACT : RB_MAY_BE_COARSE;
        end_second_run(memory);
    }
    memory->has_news = false;
    memory->open_count = 0;
    return true;
}
