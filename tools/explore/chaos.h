/* --scheduler threads --rr: real threads under rr's chaos mode, until a run fails. */
#ifndef RB_EXPLORE_CHAOS_H
#define RB_EXPLORE_CHAOS_H

#include "tools/explore/explore.h"

/* As rb_run_search, with one recording for each seed. The first that fails ends the run, and is
 * kept in `folder`, or with NULL in a new one in the search's `out`. */
struct rb_report *rb_run_search_under_rr(const struct rb_program *program,
                                         const struct rb_search *search, const char *folder);

#endif
