/* The processes of a schedule: the first, and the children that it and they have made. Each has
 * threads, a detector and a strategy of its own. One runs at a time, and it has the *travelling*
 * variables: the count of events, the clock and the record of decisions are one for all. */
#ifndef RB_CORE_FAMILY_H
#define RB_CORE_FAMILY_H

#include "scheduler/core/thread.h"

#include <signal.h>

enum { RB_MAX_PROCESSES = 4096, RB_MAX_LETTERS = 32 };

enum rb_member_state {
    RB_MEMBER_CONTROLLED,
    RB_MEMBER_OUTSIDE, /* it has executed a program that was not built for racebench */
    RB_MEMBER_ENDED,
    RB_MEMBER_REAPED
};

/* It lies in shared memory, and whoever has the turn may change it. */
struct rb_member {
    enum rb_member_state state;
    uint32_t parent;
    pid_t real_id;
    int status;              /* as wait gives it */
    bool is_victim;          /* a signal from another process has killed it */
    int parent_death_signal; /* from prctl, or 0 */
    atomic_uint has_turn;
    atomic_uint is_starting; /* it has been spawned, and has yet to join */
    uint32_t letter_count;
    siginfo_t letters[RB_MAX_LETTERS]; /* the signals that it has been sent since it last ran */

    /* What an exec hands to the new program. */
    struct {
        bool is_spawned; /* so it has had no event yet */
        uint32_t thread;
        uint32_t choices_made[RB_CHOICE_COUNT];
        uint64_t blocked, ignored;
    } heritage;

    /* Of decide/handover.c: how it stood when it last had nothing to do. */
    struct rb_idleness {
        uint32_t at_event; /* plus 1 */
        uint32_t urgency;
        uint64_t deadline;
    } idle;
};

/* It travels. */
extern struct rb_family {
    uint32_t count;                /* 0 until there is a child */
    bool ends;                     /* the schedule is over, and the first process is to report it */
    uint32_t threads_not_programs; /* the ids of children's first threads, and of kernel threads */
    uint32_t first_ended_at;       /* the event at which the first process exited, */
    uint64_t orphans_end;          /* and the time at which those that it leaves are stopped */
} rb_family;

extern struct rb_member *rb_members;
extern uint32_t rb_own_member; /* 0 for the first process */
#define rb_me (&rb_members[rb_own_member])

void rb_family_init(void);

/* A new child of this process, which is to have the next thread id. Returns its index. */
uint32_t rb_add_member(void);
/* Notes that a thread is this process's. */
void rb_note_own_thread(const struct rb_thread *thread);
/* RB_NONE unless that thread's process can still run. */
uint32_t rb_member_of_thread(uint32_t id);
/* Whether a child of this process is in that state. */
bool rb_has_child(enum rb_member_state state);

/* Gives the turn to a process, which may be this one in its next program. */
void rb_pass_turn(uint32_t member);
/* Returns when this process has it. */
void rb_await_turn(void);
/* Returns when the spawned child has joined, or has died. */
void rb_await_start(struct rb_member *child);
void rb_announce_start(void);

/* Sends a signal to a controlled process other than this one. */
void rb_mail(uint32_t member, const siginfo_t *signal);

/* This process has ended: tells the children that have asked to hear of that. */
void rb_end_member(void);

/* The real id of the process that has the turn, or 0 if this one does. */
pid_t rb_real_id_with_turn(void);
/* For the supervisor: that of the process with the turn in the schedule that `first` runs. */
pid_t rb_real_id_with_turn_in(pid_t first);

/* In the first process: kills the others. */
void rb_dismiss_family(void);

/* ---- shared_memory.c: the program's mappings that its children share ---- */

void rb_note_shared_mapping(uintptr_t start, size_t size);
bool rb_lies_in_shared_mapping(uintptr_t address);

static inline bool rb_others_share(uintptr_t address) {
    return rb_unlikely(rb_family.count) && rb_lies_in_shared_mapping(address);
}

/* What a lock holds while the thread owns it; never 0. A child's thread keeps its number, and so
 * the locks that it inherits, but not one that it shares with its parent. */
static inline uint32_t rb_owner_mark(const struct rb_thread *thread, const volatile void *lock) {
    return 1 + (rb_others_share((uintptr_t)lock) ? thread->life.id : rb_number(thread));
}

/* NULL if the mark is 0, or another process's. */
static inline struct rb_thread *rb_marked_owner(uint32_t mark, const volatile void *lock) {
    return rb_others_share((uintptr_t)lock) ? rb_thread_with_global_id(mark - 1)
                                            : rb_thread_numbered(mark - 1);
}

#endif
