/* Threads that spin: telling them, making them give way, and telling when they never end.
 *
 * A point is a *repeat* if its thread has lately run one at the same site on the same memory, and
 * has changed nothing since. All of this only steers who runs next, so a trace needs none of it. */
#ifndef RB_CORE_SPIN_H
#define RB_CORE_SPIN_H

#include "scheduler/core/base.h"

struct rb_thread;
struct rb_loop;

enum { RB_RECENT_POINTS = 32 };

/* The one event that stands for a loop, wherever in it the thread is. */
struct rb_anchor {
    uint64_t rank; /* the lowest of the loop's */
    uintptr_t address;
    rb_site site;
    uint32_t context;
    uint32_t event; /* its first as a repeat */
};

struct rb_spin {
    uint32_t repeats;      /* in a row */
    uint32_t free_repeats; /* those to come that need no decision */
    uint32_t watched;      /* plain accesses to come that are points, to see whether they repeat */
    uint32_t fewest_held;  /* locks, at any of the repeats */
    uint32_t quiet;        /* repeats since any thread last ran a point that was none */
    uint32_t quiet_epoch;
    bool outlasting;      /* it spins on though others could run, in case its loop is bounded */
    uint64_t addresses;   /* a Bloom filter of what the repeats touch */
    struct rb_loop *loop; /* NULL until it has made enough repeats to be spinning */
    struct rb_anchor anchor;
    uint32_t changes; /* its events that changed something */
    uint32_t recent_count;
    uint32_t recent[RB_RECENT_POINTS];
};

/* `varied` schedules let some spinners outlast the others, by the seed. */
void rb_spin_begin(uint64_t seed, bool varied);

/* Looks at the announced event. Returns true if it is a repeat that needs no decision. */
bool rb_spin_continues(struct rb_thread *self);

/* Counts an atomic load that is the last event over again, and needs no decision, as one more
 * repeat. It can have no other effect. Returns false, and does nothing, for any other. */
bool rb_spin_again(struct rb_thread *self, uintptr_t address, uintptr_t caller);

/* The announced event has been counted. */
void rb_spin_ran(struct rb_thread *self);

/* The event that has just run changed what others can see, so it was no spin. */
void rb_spin_changed(struct rb_thread *self);

static inline bool rb_is_spinning(const struct rb_spin *spin) {
    return spin->loop != NULL;
}

/* Whether the spinning thread should now let the others run. */
bool rb_spin_gives_way(struct rb_thread *self);

/* For when only spinners can run. Returns one that may yet end by itself, and lets it spin a while,
 * or NULL. With `briefly` the others are not waited for beyond a short spin. */
struct rb_thread *rb_next_spinner(bool briefly);

/* Whether a thread has spun past the budget, in a loop that waits or sleeps. */
bool rb_spun_out(struct rb_thread *thread);

#endif
