/* Most accesses of a long schedule go to bytes that their thread has just used at another site.
 * Noting which site came last is most of their cost, and matters only if there is a race.
 *
 * So while its block has had no race, a long schedule is *coarse*: an access is noted with no site,
 * and with the number of the first recent event. That shows whether there is a race as surely as
 * exact records do, but not between what. At a race the seed runs again, and the rest of the block
 * is exact. What a schedule reports is therefore the same either way. */
#include "scheduler/detect/builtin/coarse.h"

#include "scheduler/core/family.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/detect/detector.h"
#include "scheduler/report/finding.h"

/* Once a block's schedules have had this many events, the next are coarse from their start. */
enum { WORTH_A_RERUN = 1000 };

static bool is_allowed;

static bool may_become_coarse(void) {
    return is_allowed && rb_block_memory->coarse.state == RB_NO_RACE_YET;
}

void rb_detector_begin(bool may_run_again) {
    is_allowed = may_run_again;
    /* A child of fork has its parent's records. */
    rb_now.is_coarse = (rb_own_member && rb_now.is_coarse) ||
                       (may_become_coarse() && rb_block_memory->shortest_schedule >= WORTH_A_RERUN);
}

void rb_note_long_schedule(void) {
    rb_now.is_coarse |= may_become_coarse();
}

bool rb_can_name_race(rb_site site, bool is_reported) {
    struct rb_coarse_memory *known = &rb_block_memory->coarse;
    if (rb_now.is_coarse) {
        known->state = RB_RACED_COARSELY;
        known->racy_site = is_reported ? site : known->racy_site;
    } else if (known->state != RB_RACED_COARSELY) {
        known->state = RB_STAYS_EXACT;
    }
    return !rb_now.is_coarse;
}

static void report_lost_race(rb_site site) {
    struct rb_ending ending = rb_findings_ending();
    struct rb_finding *finding =
        site && !ending.failure && !ending.is_cut ? rb_finding_open(RB_DATA_RACE, site) : NULL;
    if (!finding)
        return;
    rb_finding_say(finding, "an access raced, but not when its seed ran again to find with what; "
                            "the program may depend on something outside it, such as a file");
    rb_finding_blame(finding, NULL, 0, site, "made the access");
}

bool rb_detector_needs_rerun(void) {
    struct rb_coarse_memory *known = &rb_block_memory->coarse;
    bool has_raced = known->state == RB_RACED_COARSELY;
    if (rb_own_member)
        return has_raced;
    if (known->state == RB_RUNS_AGAIN)
        report_lost_race(known->racy_site);
    if (known->state != RB_NO_RACE_YET)
        known->state = has_raced ? RB_RUNS_AGAIN : RB_STAYS_EXACT;
    return has_raced;
}
