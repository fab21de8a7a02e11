#include "replay/trace/kind.h"

#include <string.h>

static const char *const names[RB_KIND_COUNT] = {
    [RB_DATA_RACE] = "data-race",
    [RB_WRONG_RESULT] = "wrong-result",
    [RB_ASSERTION] = "assertion",
    [RB_CRASH] = "crash",
    [RB_DEADLOCK] = "deadlock",
    [RB_LIVELOCK] = "livelock",
    [RB_USE_AFTER_FREE] = "use-after-free",
    [RB_DOUBLE_FREE] = "double-free",
    [RB_HEAP_OVERFLOW] = "heap-overflow",
    [RB_MISUSE] = "misuse",
    [RB_EXIT_STATUS] = "exit-status",
    [RB_TIMEOUT] = "timeout",
};

const char *rb_kind_name(enum rb_kind kind) {
    return names[kind];
}

bool rb_kind_parse(const char *name, enum rb_kind *kind) {
    for (unsigned i = 0; i < RB_KIND_COUNT; i++) {
        if (strcmp(name, names[i]) == 0) {
            *kind = i;
            return true;
        }
    }
    return false;
}

char *rb_kinds_text(uint32_t kinds) {
    GString *text = g_string_new(kinds == 0 ? "nothing" : NULL);
    for (unsigned kind = 0; kind < RB_KIND_COUNT; kind++)
        if (kinds & RB_KIND_BIT(kind))
            g_string_append_printf(text, "%s%s", text->len > 0 ? ", " : "", names[kind]);
    return g_string_free(text, FALSE);
}

json_t *rb_kinds_to_json(uint32_t kinds) {
    json_t *array = json_array();
    for (unsigned kind = 0; kind < RB_KIND_COUNT; kind++)
        if (kinds & RB_KIND_BIT(kind))
            json_array_append_new(array, json_string(names[kind]));
    return array;
}

enum rb_kind rb_read_kind(struct rb_reader *reader, const json_t *object, const char *key) {
    enum rb_kind kind = RB_DATA_RACE;
    if (!rb_kind_parse(rb_read_text(reader, object, key), &kind))
        rb_reader_reject(reader, key);
    return kind;
}

uint32_t rb_read_kinds(struct rb_reader *reader, const json_t *object, const char *key) {
    const json_t *array = rb_json_has(object, key) ? rb_read_array(reader, object, key) : NULL;
    uint32_t kinds = 0;
    for (size_t i = 0; i < json_array_size(array); i++)
        kinds |= RB_KIND_BIT(rb_read_kind(reader, json_array_get(array, i), NULL));
    return kinds;
}
