/* The settings that say what surrounds a program, as traces and reports spell them: the rules, the
 * calls that may fail, private files, and standard input. */
#ifndef RB_REPLAY_TRACE_WORLD_H
#define RB_REPLAY_TRACE_WORLD_H

#include "replay/base/json.h"
#include "scheduler/protocol.h"

enum { RB_MAX_INPUT_MIB = 16 }; /* every trace holds a copy */

/* The rb_fault of that name, or 0. */
uint32_t rb_fault_named(const char *name);

/* Adds "faults" and "private", each only if it is in use. So a run that uses neither has the
 * settings that it had in every release. */
void rb_world_add_json(uint32_t faults, bool is_private, json_t *settings);
uint32_t rb_read_faults(struct rb_reader *reader, const json_t *settings);

json_t *rb_rules_to_json(enum rb_rules rules);
/* Settings that name none have RB_RULES_THREADS. */
enum rb_rules rb_read_rules(struct rb_reader *reader, const json_t *settings);

/* A trace holds the bytes of the input, and a report only their hash. */
json_t *rb_input_to_json(GBytes *input);
json_t *rb_input_hash_to_json(GBytes *input);
/* NULL if the settings have none. The caller frees it. */
GBytes *rb_read_input(struct rb_reader *reader, const json_t *settings);

#endif
