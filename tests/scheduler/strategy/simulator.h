/* Runs a strategy on a toy program, with no core: fast, and small enough to search by brute force.
 */
#ifndef RB_TESTS_SIMULATOR_H
#define RB_TESTS_SIMULATOR_H

#include <racebench/strategy.h>

enum { MAX_ROUTINES = 6, MAX_CODE = 24, MAX_TOY_THREADS = 128, CELLS = 8 };

/* Each thread has one register. Instructions from LOAD on are events; `target` is a cell, or the
 * routine to start, or the thread to join. */
enum opcode {
    END,
    SKIP_UNLESS, /* skips `target` instructions unless the register equals `value` */
    FAIL_IF,     /* ... the register equals `value` */
    DRAW,        /* a choice below `value` */
    LOAD,
    STORE,
    PLAIN_STORE, /* one that races, and so is a point */
    ADD,
    PRIVATE_ADD, /* to a cell of the thread's own */
    SUM,         /* reads every cell in one opaque call */
    LOCK,
    LOCK_SHARED,
    TRY_LOCK, /* sets the register to 1 if it got the lock */
    UNLOCK,
    POST,
    TAKE,
    TIMED_TAKE, /* sets the register to 0 if it timed out */
    CREATE,
    JOIN,
    EXIT
};

struct instruction {
    enum opcode opcode;
    uint32_t target, value;
    uint32_t repeats; /* of an event, beyond the first time */
};

/* Routine 0 is main. */
struct toy {
    struct instruction routines[MAX_ROUTINES][MAX_CODE];
};

struct result {
    bool failed;
    /* A hash of all that the threads saw; for a failure, of what the failing thread saw. */
    uint64_t behaviour;
    uint32_t preemptions;
    size_t allocated;
};

struct search {
    const struct rb_strategy *strategy;
    const struct toy *toy;
    uint32_t preemptions;
    void *memory;
    uint64_t seed;
    uint32_t index;
    bool new_points; /* what the next schedule's outcome says */
    bool complete;
    const char *warning;
};

/* A search is one block, from `seed` on. */
struct search start_search(const struct rb_strategy *strategy, const struct toy *toy,
                           uint64_t seed);
struct result run_schedule(struct search *search);
void end_search(struct search *search);

#endif
