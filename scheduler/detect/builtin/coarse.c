/* Most accesses of a long schedule go to bytes that their thread has just used at another site.
 * Noting which site came last is most of their cost, and matters only if there is a race.
 *
 * So a long schedule is *coarse*: an access is noted with no site, and with the number of the first
 * recent event. That shows whether there is a race as surely as exact records do, but not between
 * what. At a race the seed runs again, with exact records, and its block learns the racy sites.
 * Later schedules are then *mixed*: exact at those sites, so that a known race needs no rerun, and
 * coarse at all others. The grade never changes which schedule a seed gives. */
#include "scheduler/detect/builtin/coarse.h"

#include "scheduler/base/channel.h"
#include "scheduler/core/family.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/report/finding.h"

/* Once a block's schedules have had this many events, the next are long from their start. */
enum { WORTH_A_RERUN = 1000 };

static bool is_allowed;
static bool has_become_long; /* perhaps before a later snapshot */

static void coarsen(void) {
    const struct rb_coarse_memory *known = &rb_block_memory->coarse;
    if (is_allowed && known->state == RB_MAY_BE_COARSE && !known->has_news &&
        rb_now.grade == RB_EXACT)
        rb_now.grade = rb_block_memory->any_racy ? RB_MIXED : RB_COARSE;
}

void rb_detector_begin(enum rb_naming naming) {
    is_allowed = naming == RB_NAME_IN_A_RERUN;
    /* A child of fork has its parent's records. */
    if (!rb_own_member)
        rb_now.grade = naming == RB_NAME_NEVER ? RB_COARSE : RB_EXACT;
    if (has_become_long || rb_block_memory->shortest_schedule >= WORTH_A_RERUN)
        coarsen();
}

void rb_note_long_schedule(void) {
    has_become_long = true;
    coarsen();
}

bool rb_can_name_race(const struct rb_access *old, const struct rb_access *access,
                      bool is_reported) {
    struct rb_coarse_memory *known = &rb_block_memory->coarse;
    if ((old->flags | access->flags) & RB_COARSE) {
        known->state = RB_RACED_COARSELY;
        known->racy_site = is_reported ? rb_now.thread->next.site : known->racy_site;
        return false;
    }
    known->has_raced = true;
    known->has_news |= !rb_site_races(old->site) || !rb_site_races(access->site);
    return true;
}

/* A rerun is slower, and so may be cut before it comes to the race. */
static void report_lost_race(rb_site site) {
    struct rb_ending ending = rb_findings_ending();
    if (!site || ending.failure)
        return;
    if (ending.is_cut && rb_config.races_by_context) {
        rb_warn("an access raced, and the run that was to find with what was cut short; allow more "
                "time to see whether the suppressions cover that race");
        return;
    }
    struct rb_finding *finding = rb_finding_open(RB_DATA_RACE, site);
    if (!finding)
        return;
    rb_finding_say(
        finding, "an access raced, but not when its seed ran again to find with what; %s",
        ending.is_cut ? "that run was cut short, so allow more time"
                      : "the program may depend on something outside it, such as a file");
    rb_finding_blame(finding, NULL, 0, site, "made the access");
}

bool rb_detector_needs_rerun(void) {
    struct rb_coarse_memory *known = &rb_block_memory->coarse;
    if (rb_own_member)
        return known->state == RB_RACED_COARSELY;
    if (known->state == RB_RUNS_AGAIN) {
        if (!known->has_raced)
            report_lost_race(known->racy_site);
        /* After a rerun that has taught nothing, the next schedule would need one too. */
        *known =
            (struct rb_coarse_memory){.state = known->has_news ? RB_MAY_BE_COARSE : RB_STAYS_EXACT};
    } else if (known->state == RB_RACED_COARSELY) {
        known->state = RB_RUNS_AGAIN;
    }
    known->has_raced = known->has_news = false;
    return known->state == RB_RUNS_AGAIN;
}
