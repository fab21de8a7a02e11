#include "replay/trace/world.h"

#include <string.h>
#include <xxhash.h>

static const struct {
    enum rb_fault fault;
    const char *name;
} fault_names[] = {{RB_FAULT_THREAD, "thread"}, {RB_FAULT_ALLOCATION, "alloc"}};

static const char *const rules_names[] = {
    [RB_RULES_THREADS] = "threads", [RB_RULES_WORLD] = "world"};

uint32_t rb_fault_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(fault_names); i++)
        if (strcmp(name, fault_names[i].name) == 0)
            return fault_names[i].fault;
    return 0;
}

void rb_world_add_json(uint32_t faults, bool is_private, json_t *settings) {
    g_autoptr(json_t) names = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(fault_names); i++)
        if (faults & fault_names[i].fault)
            json_array_append_new(names, json_string(fault_names[i].name));
    if (faults != 0)
        json_object_set(settings, "faults", names);
    if (is_private)
        json_object_set_new(settings, "private", json_true());
}

uint32_t rb_read_faults(struct rb_reader *reader, const json_t *settings) {
    const json_t *names =
        rb_json_has(settings, "faults") ? rb_read_array(reader, settings, "faults") : NULL;
    uint32_t faults = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        uint32_t fault = rb_fault_named(rb_read_text(reader, json_array_get(names, i), NULL));
        if (fault == 0)
            rb_reader_reject(reader, "faults");
        faults |= fault;
    }
    return faults;
}

json_t *rb_rules_to_json(enum rb_rules rules) {
    return json_string(rules_names[rules]);
}

enum rb_rules rb_read_rules(struct rb_reader *reader, const json_t *settings) {
    if (!rb_json_has(settings, "rules"))
        return RB_RULES_THREADS;
    const char *name = rb_read_text(reader, settings, "rules");
    for (size_t rules = RB_RULES_THREADS; rules < G_N_ELEMENTS(rules_names); rules++)
        if (strcmp(name, rules_names[rules]) == 0)
            return rules;
    rb_reader_reject(reader, "rules");
    return RB_RULES_THREADS;
}

/* Text too is encoded: its commas would count towards RB_MAX_JSON_VALUES. */
json_t *rb_input_to_json(GBytes *input) {
    g_autofree char *encoded =
        g_base64_encode(g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    return json_pack("{s:s}", "base64", encoded);
}

json_t *rb_input_hash_to_json(GBytes *input) {
    return rb_json_hex(XXH3_64bits(g_bytes_get_data(input, NULL), g_bytes_get_size(input)));
}

GBytes *rb_read_input(struct rb_reader *reader, const json_t *settings) {
    if (!rb_json_has(settings, "stdin"))
        return NULL;
    const char *encoded = rb_read_text(reader, rb_read_object(reader, settings, "stdin"), "base64");
    gsize size = 0;
    guchar *bytes = g_base64_decode(encoded, &size);
    /* The decoder skips what it does not understand. */
    if (strlen(encoded) != (size + 2) / 3 * 4 || size > (gsize)RB_MAX_INPUT_MIB << 20)
        rb_reader_reject(reader, "stdin");
    return g_bytes_new_take(bytes, size);
}
