/* The schedule whose replies are coming in, and the replays and traces that are made of it. */
#ifndef RB_EXPLORE_EVIDENCE_H
#define RB_EXPLORE_EVIDENCE_H

#include "tools/explore/explore.h"

/* It borrows the first two, and owns the rest. Whoever reads the replies fills in the middle part.
 */
struct rb_evidence {
    const struct rb_search *search;
    struct rb_report *report;
    enum rb_rules rules; /* that the program follows */

    struct rb_schedule_reply schedule;
    struct rb_full_plan *plan; /* each may be NULL */
    char *output;
    uint32_t kinds; /* of its new findings, */
    GArray *events; /* and the events (uint32_t) that have a part in them */

    struct rb_session *inspector; /* started when needed */
    struct rb_execution *inspection;
    bool inspected;
    char *common_trace; /* the path of the one that its findings share, or NULL */
};

/* Makes it ready for the next schedule. rb_evidence_clear is for after the last. */
void rb_evidence_forget(struct rb_evidence *evidence);
void rb_evidence_clear(struct rb_evidence *evidence);

bool rb_evidence_can_replay(const struct rb_evidence *evidence);

/* A replay with whole stacks, which is made once. NULL if it could not be made. */
const struct rb_execution *rb_evidence_inspect(struct rb_evidence *evidence);

/* Gives the entry, which has its finding, a trace or a caveat. `rank` counts the earlier findings
 * of its kind. Returns false if the trace could not be written. */
bool rb_evidence_attach(struct rb_evidence *evidence, struct rb_entry *entry, unsigned rank,
                        GError **error);

/* Writes the trace of --seed and --save: exactly as it ran, with `finding`, which may be NULL. */
bool rb_evidence_save(struct rb_evidence *evidence, const struct rb_finding *finding,
                      GError **error);

#endif
