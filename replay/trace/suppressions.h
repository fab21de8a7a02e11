/* Suppression files in ThreadSanitizer's format. docs/suppressions.md gives the rules. */
#ifndef RB_REPLAY_TRACE_SUPPRESSIONS_H
#define RB_REPLAY_TRACE_SUPPRESSIONS_H

#include "replay/trace/finding.h"

enum { RB_MAX_SUPPRESSIONS_MIB = 1 };

/* Append to `rules` (char *) each rule that can hide a data race, as "race:pattern". Rules of
 * ThreadSanitizer's other types are accepted and dropped. */
bool rb_suppressions_load(const char *path, GPtrArray *rules, GError **error);
bool rb_suppressions_parse(const char *text, size_t size, const char *path, GPtrArray *rules,
                           GError **error);

/* The first of `rules` that hides the finding, or NULL. */
const char *rb_suppressions_match(const GPtrArray *rules, const struct rb_finding *finding);

bool rb_pattern_matches(const char *pattern, const char *text);

#endif
