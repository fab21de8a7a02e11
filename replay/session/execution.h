/* Runs one schedule from its plan, and gathers all that the program says of it. */
#ifndef RB_REPLAY_SESSION_EXECUTION_H
#define RB_REPLAY_SESSION_EXECUTION_H

#include "replay/session/session.h"
#include "replay/trace/finding.h"

struct rb_execution {
    struct rb_schedule_reply schedule;
    uint64_t stall_ns;         /* as in rb_surprises_reply; 0 if it has no finding */
    struct rb_full_plan *plan; /* as it really ran; empty if none was sent */
    GPtrArray *findings;       /* struct rb_finding, in the order in which they happened */
    char *output;              /* UTF-8; empty unless the session captures it */
    GArray *events;            /* struct rb_event_reply, with RB_LOG_EVENTS */
    GArray *names;             /* struct rb_name_reply, with RB_LOG_EVENTS */
    GArray *stacks;            /* struct rb_stack_reply, for the events asked for */
    GArray *stale_loads;       /* struct rb_stale_reply */
    GArray *orders;            /* struct rb_atomic_order, with RB_LIST_ORDERS */
    char *divergence;          /* where and how it left the plan, in words; NULL if it did not */
};

/* The arguments are those of rb_encode_replay. A divergence is a result, not an error. */
struct rb_execution *rb_execute(struct rb_session *session, const struct rb_full_plan *plan,
                                uint32_t flags, const GArray *stack_events, GError **error);

/* As rb_execute, and every party of every finding has its whole stack. That takes a second run
 * unless `likely_events`, which may be NULL, holds all their events. */
struct rb_execution *rb_execute_with_stacks(struct rb_session *session,
                                            const struct rb_full_plan *plan, uint32_t flags,
                                            const GArray *likely_events, GError **error);

/* Gathers the replies to a REPLAY request that was sent some other way. */
struct rb_execution *rb_execution_receive(struct rb_session *session, GError **error);

void rb_execution_free(struct rb_execution *execution);
RB_DEFINE_OWNED(rb_execution, rb_execution_free)

/* Its finding with the key of `wanted`, or else with its identity; NULL if there is neither. */
struct rb_finding *rb_execution_find(const struct rb_execution *execution,
                                     const struct rb_finding *wanted);

/* In another build the lines have moved, so a finding is known by its kind and its functions; or
 * else by its kind alone. NULL if there is none. */
struct rb_finding *rb_execution_find_like(const struct rb_execution *execution,
                                          const struct rb_finding *wanted);

/* The stack of an event, which is empty unless it was asked for. The caller owns it. */
GPtrArray *rb_execution_stack(const struct rb_execution *execution, struct rb_symbols *symbols,
                              uint32_t event);

/* Whether one of its processes ends in a finding of that kind. */
bool rb_ends_in(const struct rb_execution *execution, enum rb_kind kind);

/* The body of an OUTPUT reply as UTF-8. The caller frees it. */
char *rb_output_decode(const struct rb_reply *reply);

#endif
