/* A schedule as a user reads it: rows in words, the ones that matter marked, and the cause. The
 * text, JSON and HTML reports show it. Its strings are interned. */
#ifndef RB_REPLAY_STUDY_TIMELINE_H
#define RB_REPLAY_STUDY_TIMELINE_H

#include "replay/study/explain.h"

enum rb_row_flag {
    RB_ROW_MATTERS = 1,
    RB_ROW_FAILURE = 2,
    RB_ROW_FUTURE = 4,    /* the failure came first */
    RB_ROW_PREEMPTED = 8, /* its thread could have gone on */
    RB_ROW_STALE = 16     /* a load that misses a store */
};

struct rb_row {
    const char *what;
    const char *object; /* its name in `what`, or NULL */
    uint64_t address, size;
    bool writes;            /* to memory or to a file */
    uint32_t period;        /* a folded loop repeats this many rows before it; otherwise 0 */
    uint32_t rounds;        /* and this often */
    const GPtrArray *stack; /* borrowed; may be NULL */
    const GPtrArray *locks; /* the names of those held after it, outermost first */
    uint32_t frame;         /* the one in `stack` that tells most */
    uint32_t event;         /* 0: none */
    uint32_t thread;
    uint32_t flags;
};

/* Two rows whose order causes the failure. */
struct rb_link {
    uint32_t first;
    uint32_t then;
    const char *text;
};

enum rb_order {
    RB_ORDER_UNKNOWN, /* no experiment could tell */
    RB_ORDER_MATTERS,
    RB_ORDER_PLAYS_NO_PART
};

struct rb_timeline {
    const struct rb_finding *finding; /* borrowed; NULL for a schedule that passed */
    enum rb_order order;
    bool is_sure; /* the evidence for the cause, or that there is none, is strong */
    GArray *rows;
    GArray *cause;               /* struct rb_link */
    GPtrArray *notes;            /* sentences that follow the cause */
    const GArray *strengthening; /* borrowed: struct rb_stronger_line; or NULL */
    GPtrArray *threads;          /* their names, by number */
    GPtrArray *lock_sets;        /* owns the rows' `locks` */
    bool was_run; /* otherwise it holds only what the trace does, and no source may be shown */
};

/* Both borrow their argument. The second has a row for each run, and needs no program; `obstacle`
 * is why it was not run, or NULL. */
struct rb_timeline *rb_timeline_new(const struct rb_explanation *explanation);
struct rb_timeline *rb_timeline_of_trace(const struct rb_trace *trace, const char *obstacle);
void rb_timeline_free(struct rb_timeline *timeline);
RB_DEFINE_OWNED(rb_timeline, rb_timeline_free)

/* NULL if the row has no stack. */
const struct rb_frame *rb_row_frame(const struct rb_row *row);

static inline bool rb_rows_overlap(const struct rb_row *a, const struct rb_row *b) {
    return a->address < b->address + b->size && b->address < a->address + a->size;
}

static inline struct rb_row *rb_row_at(const struct rb_timeline *timeline, size_t index) {
    return &g_array_index(timeline->rows, struct rb_row, index);
}

#endif
