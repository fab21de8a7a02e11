/* What went wrong in a schedule, symbolised, so that it can be read without the program. */
#ifndef RB_REPLAY_TRACE_FINDING_H
#define RB_REPLAY_TRACE_FINDING_H

#include "replay/symbols/symbols.h"
#include "replay/trace/need.h"

/* As rb_party in the protocol. */
struct rb_finding_party {
    uint32_t thread;
    uint32_t event;
    bool culprit;
    char *thread_name;
    char *role;
    char *variable;   /* the global that the role speaks of, or the part of it; or NULL */
    char *expression; /* what its own source calls that, or NULL */
    char *call;       /* the library function that made a racing access, or NULL */
    GPtrArray *locks; /* the names of those that a side of a race held; NULL if not known */
    GPtrArray *stack;
    /* These two hold for one process, so a copy or a file has 0. */
    uint64_t address;
    rb_site site;
};

struct rb_finding {
    enum rb_kind kind;
    uint64_t key;
    char *message;
    char *object;            /* the memory concerned, in words; or NULL */
    char *variable;          /* its name, if it is a global; or NULL */
    char *variable_module;   /* with `variable` */
    uint64_t variable_start; /* there; it tells statics of one name apart */
    uint64_t whole_size;     /* of that global or heap block, or 0; */
    int64_t offset;          /* and where in it */
    uint64_t address;        /* holds for one process */
    GPtrArray *parties;      /* struct rb_finding_party, culprits first */

    /* What further replays have shown. Each is NULL until then. */
    char *guard;      /* a lock that is held for the memory of a race, but not by both sides */
    char *locking;    /* a sentence on who holds what */
    GArray *needs;    /* struct rb_need */
    GPtrArray *cause; /* as rb_finding_locations: the ends of the order that causes it */
};

/* One with no parties. */
struct rb_finding *rb_finding_new(void);
struct rb_finding_party *rb_finding_add_party(struct rb_finding *finding);
struct rb_finding *rb_finding_copy(const struct rb_finding *finding);
void rb_finding_free(struct rb_finding *finding);

/* An array that owns its findings. */
GPtrArray *rb_findings_new(void);

/* The culprits' places, each once and sorted, as "queue.c:88". The caller frees the array. */
GPtrArray *rb_finding_locations(const struct rb_finding *finding);

/* Its kind and locations as one string: equal for what a user calls the same finding. The caller
 * frees it. */
char *rb_finding_identity(const struct rb_finding *finding);

/* The status of an RB_EXIT_STATUS, and 0 for any other kind. */
int rb_finding_exit_status(const struct rb_finding *finding);

/* Appends the event (uint32_t) of each party, to ask a replay for their stacks. */
void rb_finding_add_events(const struct rb_finding *finding, GArray *events);

/* The first party whose role begins so, or NULL. */
const struct rb_finding_party *rb_party_that(const struct rb_finding *finding, const char *role);

json_t *rb_finding_to_json(const struct rb_finding *finding);
struct rb_finding *rb_finding_from_json(struct rb_reader *reader, const json_t *json);

#endif
