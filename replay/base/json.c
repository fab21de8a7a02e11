#include "replay/base/json.h"

#include "replay/base/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static const size_t dump_flags = JSON_INDENT(2) | JSON_REAL_PRECISION(6);

json_t *rb_json_text(const char *text) {
    if (text == NULL)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *rb_json_bytes(const char *bytes) {
    if (bytes == NULL || g_utf8_validate(bytes, -1, NULL))
        return rb_json_text(bytes);
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, strlen(bytes));
    return json_pack("{s:s}", "base64", encoded);
}

json_t *rb_json_hex(uint64_t value) {
    return json_sprintf("%016" PRIx64, value);
}

json_t *rb_json_texts(const GPtrArray *texts) {
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, rb_json_text(texts->pdata[i]));
    return array;
}

uint64_t rb_json_hash(const json_t *json) {
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
    return XXH3_64bits(text, strlen(text));
}

void rb_json_print(const json_t *json) {
    json_dumpf(json, stdout, dump_flags);
    putchar('\n');
}

bool rb_json_save(const json_t *json, const char *path, GError **error) {
    g_autofree char *text = json_dumps(json, dump_flags);
    size_t size = strlen(text);
    if (size >= (size_t)RB_MAX_JSON_MIB << 20)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "cannot write %s: it would pass the limit of %d MiB; lower --max-events",
                       path, RB_MAX_JSON_MIB);
    text[size] = '\n';
    return rb_write_file(path, text, size + 1, error);
}

/* A value takes forty times its text in memory, so they are counted before they are parsed. */
static size_t count_values(const char *text, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == ',' || text[i] == '[' || text[i] == '{';
    return count;
}

static bool check_format(const json_t *json, const char *path, const char *what, GError **error) {
    json_int_t format = json_integer_value(json_object_get(json, "format"));
    if (format > RB_FORMAT)
        return rb_fail(error, RB_STATUS_BAD_INPUT,
                       "%s is a %s of format %" JSON_INTEGER_FORMAT
                       ", and this racebench reads format %d; use a newer racebench",
                       path, what, format, RB_FORMAT);
    struct rb_reader reader = {.bad_field = format < 1 ? "format" : NULL};
    return rb_reader_check(&reader, path, what, error);
}

json_t *rb_json_parse(const char *text, size_t size, const char *path, const char *what,
                      GError **error) {
    if (count_values(text, size) > RB_MAX_JSON_VALUES) {
        rb_fail(error, RB_STATUS_BAD_INPUT, "%s has more than %d values, the limit for a %s", path,
                RB_MAX_JSON_VALUES, what);
        return NULL;
    }
    json_error_t cause;
    g_autoptr(json_t) json = json_loadb(text, size, JSON_REJECT_DUPLICATES, &cause);
    if (json != NULL)
        return check_format(json, path, what, error) ? g_steal_pointer(&json) : NULL;
    if (json_error_code(&cause) == json_error_premature_end_of_input)
        rb_fail(error, RB_STATUS_BAD_INPUT, "%s is not a whole %s: it is %s; get another copy",
                path, what, size == 0 ? "empty" : "cut short");
    else
        rb_fail(error, RB_STATUS_BAD_INPUT,
                "%s is not a racebench %s: it is not JSON (line %d: %s)", path, what, cause.line,
                cause.text);
    return NULL;
}

json_t *rb_json_load(const char *path, const char *what, GError **error) {
    g_autoptr(GString) text = rb_read_file(path, what, RB_MAX_JSON_MIB, error);
    return text != NULL ? rb_json_parse(text->str, text->len, path, what, error) : NULL;
}

void rb_reader_reject(struct rb_reader *reader, const char *key) {
    if (reader->bad_field == NULL)
        reader->bad_field = key != NULL ? key : reader->last_array;
}

bool rb_reader_check(const struct rb_reader *reader, const char *path, const char *what,
                     GError **error) {
    return reader->bad_field == NULL ||
           rb_fail(error, RB_STATUS_BAD_INPUT,
                   "%s is not a racebench %s: its \"%s\" is missing or wrong", path, what,
                   reader->bad_field);
}

static const json_t *field(const json_t *object, const char *key) {
    return key != NULL ? json_object_get(object, key) : object;
}

static const json_t *typed_field(struct rb_reader *reader, const json_t *object, const char *key,
                                 json_type type) {
    const json_t *value = field(object, key);
    if (value != NULL && json_typeof(value) == type)
        return value;
    rb_reader_reject(reader, key);
    return NULL;
}

bool rb_json_has(const json_t *object, const char *key) {
    const json_t *value = field(object, key);
    return value != NULL && !json_is_null(value);
}

const json_t *rb_read_object(struct rb_reader *reader, const json_t *object, const char *key) {
    return typed_field(reader, object, key, JSON_OBJECT);
}

const json_t *rb_read_array(struct rb_reader *reader, const json_t *object, const char *key) {
    if (key != NULL)
        reader->last_array = key;
    return typed_field(reader, object, key, JSON_ARRAY);
}

const char *rb_read_text(struct rb_reader *reader, const json_t *object, const char *key) {
    const json_t *value = typed_field(reader, object, key, JSON_STRING);
    return value != NULL ? json_string_value(value) : "";
}

char *rb_read_optional_text(struct rb_reader *reader, const json_t *object, const char *key) {
    return rb_json_has(object, key) ? g_strdup(rb_read_text(reader, object, key)) : NULL;
}

char *rb_read_bytes(struct rb_reader *reader, const json_t *object, const char *key) {
    const json_t *value = field(object, key);
    if (!json_is_object(value))
        return g_strdup(rb_read_text(reader, object, key));
    gsize size = 0;
    g_autofree guchar *bytes = g_base64_decode(rb_read_text(reader, value, "base64"), &size);
    return g_strndup((const char *)bytes, size);
}

bool rb_read_bool(struct rb_reader *reader, const json_t *object, const char *key) {
    const json_t *value = field(object, key);
    if (!json_is_boolean(value))
        rb_reader_reject(reader, key);
    return json_is_true(value);
}

static uint64_t read_number(struct rb_reader *reader, const json_t *object, const char *key,
                            uint64_t most) {
    uint64_t value = (uint64_t)json_integer_value(typed_field(reader, object, key, JSON_INTEGER));
    if (value <= most)
        return value;
    rb_reader_reject(reader, key);
    return 0;
}

uint32_t rb_read_u32(struct rb_reader *reader, const json_t *object, const char *key) {
    return (uint32_t)read_number(reader, object, key, UINT32_MAX);
}

uint64_t rb_read_u64(struct rb_reader *reader, const json_t *object, const char *key) {
    return read_number(reader, object, key, INT64_MAX);
}

uint64_t rb_read_hex(struct rb_reader *reader, const json_t *object, const char *key) {
    guint64 value = 0;
    if (!g_ascii_string_to_unsigned(rb_read_text(reader, object, key), 16, 0, UINT64_MAX, &value,
                                    NULL))
        rb_reader_reject(reader, key);
    return value;
}

void rb_read_texts(struct rb_reader *reader, const json_t *object, const char *key,
                   GPtrArray *texts) {
    const json_t *array = rb_read_array(reader, object, key);
    for (size_t i = 0; i < json_array_size(array); i++)
        g_ptr_array_add(texts, g_strdup(rb_read_text(reader, json_array_get(array, i), NULL)));
}
