/* Most accesses of a long schedule go to bytes that their thread has just used at another site.
 * Noting which site came last is most of their cost, and matters only if there is a race.
 *
 * So a long schedule is *coarse*: an access is noted with no site, and with the number of the first
 * recent event. That shows whether there is a race as surely as exact records do, but not between
 * what. At a race the seed runs again (second_run.c), with exact records, and its block learns the
 * racy sites. Later schedules are then *mixed*: exact at those sites, so that a known race needs no
 * rerun, and coarse at all others. The grade changes no decision of its schedule. */
#include "scheduler/core/family.h"
#include "scheduler/core/now.h"
#include "scheduler/decide/block_memory.h"
#include "scheduler/detect/builtin/shadow.h"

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
