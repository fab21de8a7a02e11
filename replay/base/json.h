/* What traces and reports share on top of Jansson. */
#ifndef RB_REPLAY_BASE_JSON_H
#define RB_REPLAY_BASE_JSON_H

#include "replay/base/error.h"

#include <jansson.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum {
    RB_FORMAT = 1, /* of traces and reports */
    RB_MAX_JSON_MIB = 256,
    RB_MAX_JSON_VALUES = 4 * 1024 * 1024
};
/* The largest integer that every reader of JSON keeps exactly. */
#define RB_MAX_JSON_INTEGER ((UINT64_C(1) << 53) - 1)

/* ---- Writing. Each returns a new reference; NULL becomes null. ---- */

json_t *rb_json_text(const char *text);   /* for people: bytes that are not UTF-8 are replaced */
json_t *rb_json_bytes(const char *bytes); /* exact: a string, or {"base64": ...} if not UTF-8 */
json_t *rb_json_hex(uint64_t value);      /* 16 digits */
json_t *rb_json_texts(const GPtrArray *texts);

uint64_t rb_json_hash(const json_t *json);
void rb_json_print(const json_t *json); /* on standard output */
bool rb_json_save(const json_t *json, const char *path, GError **error);

/* ---- Reading ---- */

/* Parse an object, and refuse one that is too large or whose "format" is newer than RB_FORMAT.
 * `what` is the kind of file, as in "trace". */
json_t *rb_json_parse(const char *text, size_t size, const char *path, const char *what,
                      GError **error);
json_t *rb_json_load(const char *path, const char *what, GError **error);

/* Reads fields of untrusted JSON. A missing or wrong field gives a harmless value and the reader
 * remembers the first, so that the caller checks once, at the end. With a NULL `key` the value is
 * `object` itself. Results are borrowed unless they are `char *`. */
struct rb_reader {
    const char *bad_field;  /* NULL while all is well */
    const char *last_array; /* is blamed for a wrong element */
};

void rb_reader_reject(struct rb_reader *reader, const char *key);
bool rb_reader_check(const struct rb_reader *reader, const char *path, const char *what,
                     GError **error);

/* Whether the field is there and is not null. */
bool rb_json_has(const json_t *object, const char *key);

const json_t *rb_read_object(struct rb_reader *reader, const json_t *object, const char *key);
const json_t *rb_read_array(struct rb_reader *reader, const json_t *object, const char *key);
const char *rb_read_text(struct rb_reader *reader, const json_t *object, const char *key);
char *rb_read_optional_text(struct rb_reader *reader, const json_t *object, const char *key);
char *rb_read_bytes(struct rb_reader *reader, const json_t *object, const char *key);
bool rb_read_bool(struct rb_reader *reader, const json_t *object, const char *key);
uint32_t rb_read_u32(struct rb_reader *reader, const json_t *object, const char *key);
uint64_t rb_read_u64(struct rb_reader *reader, const json_t *object, const char *key);
uint64_t rb_read_hex(struct rb_reader *reader, const json_t *object, const char *key);
/* Appends a copy of each string of an array to `texts`. */
void rb_read_texts(struct rb_reader *reader, const json_t *object, const char *key,
                   GPtrArray *texts);

#endif
