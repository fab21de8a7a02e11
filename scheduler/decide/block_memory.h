/* What racebench itself learns within a block. Schedules read it as they run, and add to it only as
 * they end, so one that is abandoned and run again leaves no mark but the reason for that. */
#ifndef RB_DECIDE_BLOCK_MEMORY_H
#define RB_DECIDE_BLOCK_MEMORY_H

#include "scheduler/base/base.h"

/* Racy sites are hashed into this many bytes. A false match only adds a point. */
enum { RB_RACY_SLOTS = 65536, RB_MAX_LOOPS = 256, RB_BELIEVED_FAILURES = 64 };

/* Loads that could miss a store are hashed into this many bits, to count them. */
enum { RB_WEAK_LOAD_BITS = 1024 };

enum { RB_MAX_OPEN_RACES = 32 };

/* A loop that has been seen spinning. */
struct rb_loop {
    uint32_t key;
    uint32_t outlasted;   /* the most repeats that it has made with nothing else running */
    uint32_t bound;       /* the repeats after which it ended by itself, or 0 */
    uint32_t unproved_at; /* the repeats at which a proof of a livelock last failed */
    bool endless;         /* a thread has spun in it past the budget */
    bool was_livelock;    /* or part of one, with or without a proof */
};

/* Of haste.c: how a schedule went at the quick pace. Failures are the keys of findings. */
struct rb_quick_run {
    uint64_t failure;
    uint64_t gained;
    uint64_t last_wait; /* the site of the last one that a leap ended */
    uint32_t events;
    bool was_noticed;
};

struct rb_haste_memory {
    bool stays_steady;
    bool loops_take_timestamps;
    struct rb_quick_run doubted; /* while its seed is running again; otherwise it has no failure */
    uint32_t fewest_events;      /* these two are of the quick schedules that passed */
    uint64_t most_gained;
    uint64_t suspect_wait;    /* a leap to its end has led to a false failure */
    uint64_t distrusted_wait; /* twice */
    uint64_t believed[RB_BELIEVED_FAILURES];
};

/* Of detect/builtin/second_run.c, which changes it while a schedule runs. */
struct rb_coarse_memory {
    enum { RB_MAY_BE_COARSE, RB_RACED_COARSELY, RB_RUNS_AGAIN, RB_STAYS_EXACT } state;
    bool has_news; /* the running schedule has named a race at a site that was not known as racy */

    /* The seed's first run: how it ended, and the races that the second has yet to name. */
    uint32_t events;
    uint32_t checksum;
    uint64_t failure;
    bool reached_bound;
    uint32_t open_count;
    struct rb_open_race {
        uintptr_t address;
        rb_site site;
    } open[RB_MAX_OPEN_RACES];
};

/* Shared. fairness.c adds the lengths of schedules, and spin.c those of polls. */
extern struct rb_block_memory {
    bool any_racy;
    bool racy[RB_RACY_SLOTS];
    /* In events: of the schedules in which no thread starved, and of those that passed. */
    uint32_t longest_schedule;
    uint32_t shortest_schedule;
    /* Of a systematic search: the repeats that a loop which counts may make, and whether one has
     * wanted more. */
    uint32_t longest_poll;
    bool has_cut_poll;
    uint32_t weak_load_count;
    uint64_t weak_loads[RB_WEAK_LOAD_BITS / 64];
    struct rb_haste_memory haste;
    struct rb_coarse_memory coarse;
    struct rb_loop loops[RB_MAX_LOOPS];
} * rb_block_memory;

void rb_block_memory_init(void);

/* Replays keep the loops, so that a shrink pays for an endless one once. */
void rb_block_memory_forget(bool keep_loops);

/* The block's racy sites, once the schedule heeds them, and until then none. */
extern const bool *rb_racy_sites;
void rb_heed_racy_sites(void);

RB_INLINE bool rb_site_races(rb_site site) {
    return rb_racy_sites[site % RB_RACY_SLOTS];
}

/* What is known of a loop, this schedule's news included. It may be changed. */
struct rb_loop *rb_known_loop(uint32_t key);

void rb_note_racy(rb_site site);
/* `place` is an rb_hash_place. */
void rb_note_weak_load(uint64_t place);

/* Adds what this schedule has noted. Returns whether later ones will have new points. */
bool rb_block_memory_commit(void);

/* Drops what this schedule has noted. */
void rb_block_memory_discard(void);

#endif
