/* The fields of untrusted JSON, each checked as it is read. */
#include "replay/base/json.h"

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
