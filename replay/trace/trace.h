/* One schedule in one JSON file. docs/formats.md describes the file. */
#ifndef RB_REPLAY_TRACE_TRACE_H
#define RB_REPLAY_TRACE_TRACE_H

#include "replay/trace/finding.h"
#include "replay/trace/plan.h"
#include "replay/trace/program.h"
#include "replay/trace/source_anchor.h"

/* Owns all that it points to. A reader skips fields that it does not know, so an optional one can
 * be added within a format. */
struct rb_trace {
    struct rb_program *program;
    char *build_id;
    bool tsan;       /* the program was linked with the real ThreadSanitizer */
    char *scheduler; /* with `seed`, where the schedule came from; a replay needs neither */
    uint64_t seed;

    uint32_t cpus;
    uint32_t max_events;
    uint64_t max_stall_ns;
    uint64_t timeout_ns;
    enum rb_rules rules;
    uint32_t faults; /* a set of rb_fault */
    bool is_private;
    bool is_cut;      /* it ends at `max_events`, with no verdict but what has shown by then */
    uint32_t ignored; /* a set of kinds */
    GPtrArray *suppressions; /* char *: the rules that were in force, as "race:pattern" */

    struct rb_full_plan *plan;
    GArray *anchors;            /* struct rb_source_anchor: one for each run, or none */
    struct rb_finding *finding; /* NULL for a schedule that passed */
    char *output;               /* what the schedule printed */
};

enum { RB_MAX_CPUS = 1024 }; /* what a cpu_set_t holds */

/* The settings of a trace or a search that says nothing else. Output is discarded. */
struct rb_config rb_default_config(void);

/* A trace with the settings of `config`, an empty plan, no finding and an empty build id. */
struct rb_trace *rb_trace_new(const struct rb_program *program, const struct rb_config *config);
struct rb_trace *rb_trace_copy(const struct rb_trace *trace);
void rb_trace_free(struct rb_trace *trace);
RB_DEFINE_OWNED(rb_trace, rb_trace_free)

/* Makes it end after that event. */
void rb_trace_cut(struct rb_trace *trace, uint32_t last_event);

/* The configuration that replays it, with output captured. */
struct rb_config rb_trace_config(const struct rb_trace *trace);

/* Anything but a whole trace of a known format is RB_STATUS_BAD_INPUT. Nothing is run. */
struct rb_trace *rb_trace_load(const char *path, GError **error);
struct rb_trace *rb_trace_parse(const char *text, size_t size, const char *path, GError **error);

json_t *rb_trace_to_json(const struct rb_trace *trace);
bool rb_trace_save(const struct rb_trace *trace, const char *path, GError **error);

/* A name that only a trace of the same command, schedule and finding has, so that runs can share a
 * folder. The caller frees it. */
char *rb_trace_file_name(const struct rb_trace *trace);

#endif
