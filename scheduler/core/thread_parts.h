/* The parts of a thread. Each has one owner, which alone changes it. */
#ifndef RB_CORE_THREAD_PARTS_H
#define RB_CORE_THREAD_PARTS_H

#include "scheduler/core/object.h"

#define RB_FOREVER UINT64_MAX

struct rb_fault_note;
struct rb_loop;
struct rb_samples;
struct rb_thread;

/* What ends a wait early. Any other goes on once a signal's handler has returned. */
enum rb_wait_ending {
    RB_BY_CANCELLATION = 1,
    RB_BY_HANDLER = 2,
    RB_RESTARTABLE = 4 /* but not by a handler with SA_RESTART, unless the wait has a deadline */
};

/* A kind of wait: a mutex's, a semaphore's, a join's. */
struct rb_wait {
    const char *what; /* for reports: "to lock a mutex" */
    /* Whether the thread's next event can run. It may change only where rb_recheck follows. */
    bool (*ready)(const struct rb_thread *thread);
    /* Optional: the one thread that could end the wait, or NULL. */
    struct rb_thread *(*awaited)(const struct rb_thread *thread);
    unsigned endings;
};

/* Of step/step.c, and of the clock while it has a deadline. */
struct rb_waiting {
    const struct rb_wait *kind; /* NULL if the event cannot block */
    uint64_t deadline;          /* RB_FOREVER if none */
    struct rb_thread *next;     /* on the same object */
    uintptr_t data;             /* for the kind's own use */
    uint32_t timer_position;    /* in the list of timed waits */
    bool expired;
    bool gave_way;    /* of runnable.c: it was giving way as another's event blocked it */
    bool interrupted; /* its last wait was ended by a handler, */
    bool may_restart; /* which has SA_RESTART */
};

/* Of step/sleepers.c: its place among an object's sleepers. */
struct rb_sleep {
    struct rb_object *on; /* NULL once it is woken */
    struct rb_thread *next;
    uintptr_t address; /* on which it went to sleep */
    uint64_t mask;
    uint32_t wakes_elsewhere; /* in memory that processes share: how many there had been */
};

enum { RB_RECENT_POINTS = 32 };

/* The one event that stands for a loop, wherever in it the thread is. */
struct rb_anchor {
    uint64_t rank; /* the lowest of the loop's */
    uintptr_t address;
    rb_site site;
    uint32_t context;
    uint32_t event; /* its first as a repeat */
};

/* Of decide/cycle.c. */
struct rb_cycle {
    uint32_t samples_left;
    bool is_closed;
    struct rb_samples *samples;
    uint64_t writes;         /* those that changed memory other than its stack */
    struct rb_extent target; /* of its last event, if that may be such a write */
    uint64_t target_hash;
    enum { RB_NO_PROOF, RB_PROOF_BEGUN, RB_PROOF_COMPLETE } proof;
    bool is_watched;          /* by rb_watch_world, since it last got its turn */
    uintptr_t lasting_frames; /* its highest stack pointer; lower frames are new in each round */
    uint32_t first_repeat;    /* of its spin, as the proof began */
};

/* Of decide/spin.c. */
struct rb_spin {
    uint32_t plain_writes; /* counted once between any two points */
    uint32_t repeats;      /* in a row */
    uint32_t free_repeats; /* those to come that need no decision */
    uint32_t watched;      /* its plain accesses are points until so many more are no repeats */
    uint32_t fewest_held;  /* locks, at any of the repeats */
    uint32_t quiet;        /* repeats since any thread last ran a point that was none */
    uint32_t quiet_epoch;
    uint32_t only_loads;  /* repeats since the last that was no load */
    uint32_t ops;         /* a bit for each rb_op among the repeats */
    bool outlasting;      /* it spins on though others could run, in case its loop is bounded */
    bool was_sampled;     /* in its last while as the only thread that could run */
    uint32_t patience;    /* the repeats that a systematic search allows its loop */
    uint64_t addresses;   /* a Bloom filter of what the repeats touch */
    struct rb_loop *loop; /* NULL until it has made enough repeats to be spinning */
    struct rb_anchor anchor;
    uint32_t changes; /* its events that changed something */
    uint32_t recent_count;
    uint32_t recent[RB_RECENT_POINTS];
};

static inline bool rb_is_spinning(const struct rb_spin *spin) {
    return spin->loop != NULL;
}

/* Of detect/builtin/. */
struct rb_race_state {
    uint64_t identity; /* its number, placed as in rb_access */
    struct rb_vclock clock;
    uint32_t column;                 /* of the clocks */
    uint32_t first_recent;           /* see rb_resume_recency */
    bool shares_stack;               /* another thread has accessed it since this one last ran */
    struct rb_vclock fence_released; /* its clock at its last release fence */
    struct rb_vclock fence_acquired; /* what its next acquire fence will learn */
    uintptr_t lowest_frame;          /* of the program's, while it waits for its turn */
    uint32_t frames_known_at;        /* its last event plus 1, if that has been worked out */
};

/* Of intercept/builtin/annotations.c: nested requests that the detector overlook these. */
struct rb_ignores {
    uint32_t accesses;
    uint32_t sync;
    rb_site site; /* of the outermost request */
};

enum { RB_MAX_HELD = 8 };

/* Of intercept/sync/sync.c. */
struct rb_locks {
    uint32_t count;
    uint32_t unlisted; /* those for which the list had no room */
    struct rb_held {
        uintptr_t address;
        rb_site site;
        uint32_t event;
        uint32_t *node; /* see rb_note_locked */
    } held[RB_MAX_HELD];
};

/* Of intercept/process/signal*.c. */
struct rb_signals {
    uint64_t blocked;
    uint64_t awaited;   /* those that it would take without a handler, as in sigwait */
    bool is_due;        /* it is to be interrupted as it next runs */
    bool has_wait_mask; /* `blocked` was set in one step with its wait, as in sigsuspend */
    int asynchronous;   /* the signal whose handler it is in, if that came from elsewhere */
    struct rb_fault_note *fault; /* the fault whose handler it is in */
};

/* Of intercept/sync/cancel.c. */
struct rb_cancellation {
    bool requested;
    bool disabled;
    bool asynchronous;
};

/* Of intercept/process/life.c and thread.c. */
struct rb_life {
    void *(*routine)(void *);
    void *argument;
    void *result;
    uint32_t id;      /* its number among the threads of all the schedule's processes */
    bool left_behind; /* it lives on in the parent of this process */
    bool detached;
    bool is_idle;      /* openmp/pool.c sets it: between regions a worker is no part of any hang */
    bool has_contexts; /* it has switched stacks; jump.c and the annotations of fibers set it */
    bool retired;      /* it has finished, and has been joined or detached */
    rb_site create_site;
    uint32_t create_event;
    size_t wanted_stack;       /* 0 if the program did not say; it may have got more */
    uintptr_t outermost_frame; /* frames from here up are the library's */
    char name[RB_NAME_SIZE];   /* empty until the program gives one */
};

/* Of intercept/process/cpu.c: what Linux keeps for a thread, and a new one inherits. */
struct rb_settings {
    uint64_t excluded_cpus[16];
    int niceness;
    int policy;
    int priority;
    char name[16]; /* report/names.c sets it */
    bool is_named; /* or else it has the program's name */
};

#endif
