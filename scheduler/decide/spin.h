/* Threads that spin: telling them, making them give way, and telling when they never end.
 *
 * A point is a *repeat* if its thread has lately run one at the same site on the same memory, and
 * has changed nothing since. All of this only steers who runs next, so a trace needs none of it. */
#ifndef RB_DECIDE_SPIN_H
#define RB_DECIDE_SPIN_H

#include "scheduler/core/clock.h"
#include "scheduler/core/runnable.h"
#include "scheduler/decide/follow.h"

/* What a spinner gets before the clock may jump, or at all once its loop is known to be endless. */
enum { RB_SHORT_SPIN = 256 };

/* `varied` schedules let some spinners outlast the others, by the seed. */
void rb_spin_begin(uint64_t seed, bool varied, bool systematic);

/* Looks at the announced event. Returns true if it is a repeat that needs no decision. */
bool rb_spin_continues(struct rb_thread *self);

/* The *epoch* counts the points that were no repeat. *Quiet* repeats are those of this epoch. */
uint32_t rb_spin_epoch(void);
uint32_t rb_quiet_repeats(const struct rb_spin *spin);

static inline bool rb_has_repeated(const struct rb_spin *spin, enum rb_op op) {
    return spin->ops >> op & 1;
}

/* How many more repeats need no decision. A plan has made those of its run already. */
RB_INLINE uint32_t rb_free_repeats(const struct rb_spin *spin) {
    if (rb_unlikely(rb_following.run))
        return rb_following.run_end - RB_MIN(rb_now.events, rb_following.run_end);
    return spin->outlasting || rb_runnable.count <= 1 ? spin->free_repeats : 0;
}

/* Uses one up, if the thread may have one now. */
RB_INLINE bool rb_take_free_repeat(struct rb_spin *spin) {
    if (!rb_free_repeats(spin) || rb_time() >= rb_clock.next_deadline)
        return false;
    spin->free_repeats -= spin->free_repeats > 0;
    return true;
}

/* The load that has just run missed a store, so the next one can have an effect. */
void rb_spin_missed(struct rb_thread *self);

/* The thread has kept others waiting for as long as it may, so it gets only a few more repeats. */
void rb_spin_cut_short(struct rb_thread *self);

/* The announced event has been counted. */
void rb_spin_ran(struct rb_thread *self);

/* The event that has just run changed what others can see, so it was no spin. */
void rb_spin_changed(struct rb_thread *self);

/* Whether the spinning thread should now let the others run. */
bool rb_spin_gives_way(struct rb_thread *self);

/* A systematic search has no schedule left. Returns true if it cut a loop that may be a bounded
 * poll. It must then start again, and such loops get more rounds. */
bool rb_lengthen_polls(void);

/* ---- cycle.c ---- */

enum { RB_CYCLE_SAMPLES = 256 };

/* While the thread's cycle has samples left, rb_cycle_sample is called at each of its events. */
void rb_cycle_begin(struct rb_thread *thread);
void rb_cycle_sample(struct rb_thread *self);
void rb_cycle_forget(struct rb_thread *thread);

/* The same, and goes on to the thread's part in a proof (proof.h). One that has begun must be
 * paused before a switch. */
void rb_cycle_begin_proof(struct rb_thread *thread);
void rb_cycle_pause_proof(struct rb_thread *self);
void rb_cycle_drop_proof(struct rb_thread *thread);

#endif
