/* Where in the source each run of a schedule ended, in terms that outlast an edit and a rebuild. */
#ifndef RB_REPLAY_TRACE_SOURCE_ANCHOR_H
#define RB_REPLAY_TRACE_SOURCE_ANCHOR_H

#include "replay/base/json.h"

/* A hash of an event's operation and more, and how many events of the run had it. */
struct rb_anchor_key {
    uint32_t hash;
    uint32_t visits;
};

struct rb_source_anchor {
    struct rb_anchor_key line;     /* of the last event, by its function and the text of its line */
    struct rb_anchor_key function; /* by its function alone, for when that line has been edited */
    uint32_t path; /* a hash of the function and operation of every event of the run */
};

/* An empty array of them. */
GArray *rb_anchors_new(void);

/* As a trace holds them in "landmarks": five numbers each. */
json_t *rb_anchors_to_json(const GArray *anchors);

/* Those of the optional field `key`: none, or one for each of `runs`. */
GArray *rb_read_anchors(struct rb_reader *reader, const json_t *object, const char *key,
                        size_t runs);

#endif
