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
