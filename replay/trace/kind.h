/* The names of the kinds of finding, and sets of kinds as one bit for each. */
#ifndef RB_REPLAY_TRACE_KIND_H
#define RB_REPLAY_TRACE_KIND_H

#include "replay/base/json.h"
#include "scheduler/protocol.h"

#define RB_KIND_BIT(kind) (UINT32_C(1) << (kind))
#define RB_ALL_KINDS (RB_KIND_BIT(RB_KIND_COUNT) - 1)

const char *rb_kind_name(enum rb_kind kind);
bool rb_kind_parse(const char *name, enum rb_kind *kind);

/* "data-race, crash", or "nothing". The caller frees it. */
char *rb_kinds_text(uint32_t kinds);

json_t *rb_kinds_to_json(uint32_t kinds);
enum rb_kind rb_read_kind(struct rb_reader *reader, const json_t *object, const char *key);
/* Reads an array of names. A missing one is the empty set. */
uint32_t rb_read_kinds(struct rb_reader *reader, const json_t *object, const char *key);

#endif
