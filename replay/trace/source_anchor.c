#include "replay/trace/source_anchor.h"

GArray *rb_anchors_new(void) {
    return g_array_new(false, false, sizeof(struct rb_source_anchor));
}

json_t *rb_anchors_to_json(const GArray *anchors) {
    json_t *array = json_array();
    for (size_t i = 0; i < anchors->len; i++) {
        struct rb_source_anchor anchor = g_array_index(anchors, struct rb_source_anchor, i);
        json_array_append_new(
            array, json_pack("[IIIII]", (json_int_t)anchor.line.hash,
                             (json_int_t)anchor.line.visits, (json_int_t)anchor.function.hash,
                             (json_int_t)anchor.function.visits, (json_int_t)anchor.path));
    }
    return array;
}

GArray *rb_read_anchors(struct rb_reader *reader, const json_t *object, const char *key,
                        size_t runs) {
    GArray *anchors = rb_anchors_new();
    const json_t *array = rb_json_has(object, key) ? rb_read_array(reader, object, key) : NULL;
    struct rb_reader fields = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        uint32_t n[5];
        for (size_t j = 0; j < G_N_ELEMENTS(n); j++)
            n[j] = rb_read_u32(&fields, json_array_get(json_array_get(array, i), j), NULL);
        struct rb_source_anchor anchor = {{n[0], n[1]}, {n[2], n[3]}, n[4]};
        g_array_append_val(anchors, anchor);
    }
    if (fields.bad_field != NULL || (anchors->len != 0 && anchors->len != runs))
        rb_reader_reject(reader, key);
    return anchors;
}
