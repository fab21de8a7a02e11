/* Which loads miss a store, of those that the memory model lets.
 *
 * No store is kept until a schedule of the block has had a load that could have missed one, so a
 * program without such loads pays nothing. A strategy that decides is then asked at each of them.
 * For any other, the seed aims at a few places in the code or at all, much as PCTWM (Gao et al.,
 * ASPLOS 2023) aims at a few loads: a failure mostly needs one or two, and many others hide it. */
#ifndef RB_DECIDE_STALE_AIM_H
#define RB_DECIDE_STALE_AIM_H

#include "scheduler/core/thread.h"

/* Sets rb_now.keeps_stores. The search `is_allowed` stale loads of its own. */
void rb_stale_aim_begin(const struct rb_strategy *strategy, const struct rb_schedule *schedule,
                        bool is_allowed);

/* Whether this schedule has found the block's first load that could miss a store, so that a
 * systematic search must start again. Call it after rb_block_memory_commit. */
bool rb_stale_loads_begin(void);

/* From now on no load is stale, since this library may order threads unseen. The name must last. */
void rb_forbid_stale_loads(const char *library);

/* The running load could miss a store. Tells the block, and says what a pass takes on trust. */
void rb_could_miss_store(const struct rb_thread *self);
/* Only says that, for a store that a real machine could put before an earlier one. */
void rb_assume_memory_model(void);

/* What a pass takes on trust where no load may be stale. */
#define rb_assume_newest_stores()                                                                  \
    rb_assume("memory-model", "every load saw the newest store,",                                  \
              "though atomics that are weaker than seq_cst let a real machine show an older one")

/* Whether the running load is to miss a store if it can. */
bool rb_is_aimed_at(const struct rb_thread *self);

/* The choice for such a load, which may read one of `bound` stores. */
struct rb_choice rb_choose_staleness(const struct rb_thread *self, uint32_t bound);

/* A load or a compare-and-swap has run. All count as ordinals, so that the choice stays with its
 * load when a plan is edited and other loads gain or lose their alternatives. */
RB_INLINE void rb_count_load(struct rb_thread *self) {
    self->choices_made[RB_CHOICE_STALE_LOAD]++;
}

#endif
