/* What a run has seen. It is the run's whole state: a checkpoint is a report, and so is a shard. */
#ifndef RB_REPORT_REPORT_H
#define RB_REPORT_REPORT_H

#include "replay/session/execution.h"
#include "replay/trace/kind.h"
#include "tools/report/distinct_count.h"

enum { RB_MAX_SHARDS = 100000 };

enum rb_verdict { RB_REPORTED, RB_IGNORED, RB_SUPPRESSED };

/* One finding as a user counts them; or all that one --ignore, or one suppression, has hidden. */
struct rb_entry {
    enum rb_verdict verdict;
    char *identity; /* the finding's; or the kind that is ignored; or the rule */
    GArray *keys;   /* uint64_t: the library's keys that fall under it */
    uint64_t count; /* of schedules */
    uint64_t first_seed;
    uint64_t last_seed;

    /* Only if it is reported: */
    struct rb_finding *finding;
    char *output;
    char *trace;    /* its path, or NULL */
    char *caveat;   /* why it cannot be replayed; NULL if its trace has reproduced it */
    bool is_wanted; /* a replay was made for it, so it leads its group */
};

static inline bool rb_entry_has_needs(const struct rb_entry *entry) {
    return entry->finding->needs != NULL && entry->finding->needs->len > 0;
}

enum rb_ending {
    RB_ENDING_FINISHED,
    RB_ENDING_FAIL_FAST,
    RB_ENDING_TIMEOUTS,
    RB_ENDING_TIME,
    RB_ENDING_INTERRUPTED,
    RB_ENDING_ERROR,
    RB_ENDING_COUNT
};

struct rb_report {
    struct rb_program *program;
    char *build_id;
    char *scheduler;
    json_t *settings; /* the options that shape the result, by name */
    uint32_t shard;   /* from 1; with `shards`, 0 unless --shard was given */
    uint32_t shards;

    uint64_t first_seed;
    uint64_t next_seed; /* every seed before it has been counted */
    uint64_t schedules;
    uint64_t failing;
    uint64_t by_kind[RB_KIND_COUNT]; /* schedules that showed each */
    uint64_t events;
    uint64_t restored;
    uint64_t cut; /* schedules that ended at a bound, with no verdict */
    uint64_t digest;
    uint32_t threads; /* the most in one schedule */
    double seconds;
    enum rb_ending ending;
    char *error;     /* with RB_ENDING_ERROR */
    char *recording; /* the folder in which rr recorded the failing run, or NULL */

    bool complete;        /* the strategy had no schedule left, */
    uint32_t preemptions; /* with at most these, or UINT32_MAX, */
    uint32_t surprises;   /* and at most these */

    GPtrArray *entries; /* struct rb_entry, by first seed */
    GHashTable *by_key; /* indexes of `entries` */
    GHashTable *by_identity;
    struct rb_notes notes;
    struct rb_distinct_count orders;
    struct rb_distinct_count pairs;

    /* Only of a test in a suite: */
    char *test;    /* its name */
    char *skipped; /* why, or NULL */
    bool fails_without_interleaving;

    bool judged;       /* it is a variant that is held to these two sets of kinds */
    uint32_t expected; /* must show */
    uint32_t allowed;  /* may */
};

/* Takes over `program`. */
struct rb_report *rb_report_new(struct rb_program *program, const char *scheduler);
void rb_report_free(struct rb_report *report);
RB_DEFINE_OWNED(rb_report, rb_report_free)

/* An array that owns its reports. */
GPtrArray *rb_reports_new(void);

/* Return NULL if there is none. */
struct rb_entry *rb_report_entry_of_key(const struct rb_report *report, uint64_t key);
struct rb_entry *rb_report_entry(const struct rb_report *report, const char *identity);

struct rb_entry *rb_report_add_entry(struct rb_report *report, enum rb_verdict verdict,
                                     const char *identity);
void rb_report_add_key(struct rb_report *report, struct rb_entry *entry, uint64_t key);

/* Files a finding's key under the entry where it belongs, and returns that. A new entry has no
 * finding yet. `ignored` is a set of kinds. */
struct rb_entry *rb_report_classify(struct rb_report *report, const struct rb_finding *finding,
                                    uint32_t ignored, const GPtrArray *suppressions);

/* Counts the next schedule. Each of its `schedule->finding_count` keys must have been filed. */
void rb_report_count(struct rb_report *report, const struct rb_schedule_reply *schedule,
                     const uint64_t *keys);

/* Files an execution's findings and counts it as the next seed. New entries get `trace` and
 * `caveat`, which may be NULL. Returns the last finding that is newly reported, or NULL. */
const struct rb_finding *rb_report_add_execution(struct rb_report *report,
                                                 const struct rb_execution *execution,
                                                 uint32_t ignored, const GPtrArray *suppressions,
                                                 const char *trace, const char *caveat);

/* Drops the warnings of what has meanwhile become a finding. */
void rb_report_drop_outdone_warnings(struct rb_report *report);

/* Whether racebench chose the schedules, and so there is a digest and coverage. */
bool rb_report_is_controlled(const struct rb_report *report);
bool rb_report_is_replay(const struct rb_report *report);
bool rb_report_is_exhaustive(const struct rb_report *report);

/* "ndarray_layout bug", a test's name, or the program's name. The caller frees it. */
char *rb_report_title(const struct rb_report *report);

unsigned rb_report_finding_count(const struct rb_report *report);
uint32_t rb_report_kinds(const struct rb_report *report);
uint32_t rb_report_missing_kinds(const struct rb_report *report);
uint32_t rb_report_stray_kinds(const struct rb_report *report);

/* The exit status that it earns. With RB_STATUS_UNABLE, *error says why. */
enum rb_status rb_report_status(const struct rb_report *report, GError **error);

struct rb_coverage {
    uint64_t orders;
    uint64_t pairs;
    uint64_t late_orders; /* first seen in the last tenth of the schedules */
    uint64_t late_pairs;
    bool exact;
};

/* Returns false if the run has none to speak of. */
bool rb_report_coverage(const struct rb_report *report, struct rb_coverage *coverage);

#endif
