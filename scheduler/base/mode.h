/* How much racebench controls: of the process, and of the calling thread. */
#ifndef RB_BASE_MODE_H
#define RB_BASE_MODE_H

#include "scheduler/base/base.h"

struct rb_thread;

enum rb_mode {
    RB_MODE_ALONE,     /* the command did not start it, so every interceptor passes its call on */
    RB_MODE_FORKED,    /* a child that is not controlled: as if alone, on racebench's heap */
    RB_MODE_NATIVE,    /* '--scheduler threads': it reports to the command, on real threads */
    RB_MODE_LOADING,   /* its inputs are fixed; libraries' constructors run, and no thread exists */
    RB_MODE_SCHEDULING /* its threads run one at a time, and rb_now.thread is that one */
};

/* worker/ moves it forwards, and a forked child leaves it through rb_become_child. */
extern struct rb_process {
    enum rb_mode mode;
    bool after_snapshot;
    bool restores;   /* it runs many schedules, under restore isolation */
    long supervisor; /* the id of the process that the command started, or a controlled child's own
                      */
} rb_process;

static inline bool rb_is_connected(void) {
    return rb_process.mode >= RB_MODE_NATIVE;
}

static inline bool rb_is_controlled(void) {
    return rb_process.mode >= RB_MODE_LOADING;
}

static inline bool rb_is_scheduling(void) {
    return rb_process.mode == RB_MODE_SCHEDULING;
}

/* rb_is_connected, at the cost of a system call, for a caller that may be a child which ran no fork
 * handlers. */
bool rb_in_schedule_process(void);
void rb_become_child(void);

/* The calling thread, or NULL where it is *hidden* and makes no events: in any mode but the last,
 * in an opaque call, and in the library's own use of the C library. Only these two change it. */
#define rb_self ((struct rb_thread *)rb_shown_thread)
extern _Thread_local struct rb_thread *rb_shown_thread;

/* An access takes the slow path once the count of events has come this far. step/step.c sets it for
 * the running thread. It is 0 in any other, and in a hidden one, so a hook needs no other test. */
extern _Thread_local uint32_t rb_next_stop;

static inline void rb_show(struct rb_thread *self) {
    rb_shown_thread = self;
    rb_next_stop = 0;
}

static inline struct rb_thread *rb_hide(void) {
    struct rb_thread *self = rb_self;
    rb_show(NULL);
    return self;
}

#endif
