/* Finds the smallest strengthening of memory orders with which a failure goes away. */
#ifndef RB_REPLAY_STUDY_STRENGTHEN_H
#define RB_REPLAY_STUDY_STRENGTHEN_H

#include "replay/study/experiment.h"
#include "replay/trace/trace.h"

struct rb_stronger_line {
    const char *place; /* "queue.c:41"; both last until the command ends */
    const char *order; /* "seq_cst" */
};

enum rb_mending {
    RB_MENDING_UNKNOWN, /* it was not tried, or the budget did not last */
    RB_MENDS,
    RB_NO_ORDER_MENDS /* it fails with seq_cst everywhere */
};

struct rb_strengthening {
    enum rb_mending mending;
    GArray *lines;      /* struct rb_stronger_line, by place; empty unless it mends */
    uint32_t schedules; /* that were searched with it, none of which failed so */
};

/* `plan` shows the trace's finding in the study's session. The caller frees the `lines`. */
struct rb_strengthening rb_strengthen(struct rb_study *study, const struct rb_trace *trace,
                                      const struct rb_full_plan *plan);

/* A sentence, interned; or NULL if nothing is known. */
const char *rb_describe_strengthening(const struct rb_strengthening *strengthening);

#endif
