#include "replay/trace/landmark.h"

GArray *rb_landmarks_new(void) {
    return g_array_new(false, false, sizeof(struct rb_landmark));
}

json_t *rb_landmarks_to_json(const GArray *landmarks) {
    json_t *array = json_array();
    for (size_t i = 0; i < landmarks->len; i++) {
        struct rb_landmark mark = g_array_index(landmarks, struct rb_landmark, i);
        json_array_append_new(
            array, json_pack("[IIIII]", (json_int_t)mark.line.hash, (json_int_t)mark.line.visits,
                             (json_int_t)mark.function.hash, (json_int_t)mark.function.visits,
                             (json_int_t)mark.path));
    }
    return array;
}

GArray *rb_read_landmarks(struct rb_reader *reader, const json_t *object, const char *key,
                          size_t runs) {
    GArray *landmarks = rb_landmarks_new();
    const json_t *array = rb_json_has(object, key) ? rb_read_array(reader, object, key) : NULL;
    struct rb_reader fields = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        uint32_t n[5];
        for (size_t j = 0; j < G_N_ELEMENTS(n); j++)
            n[j] = rb_read_u32(&fields, json_array_get(json_array_get(array, i), j), NULL);
        struct rb_landmark landmark = {{n[0], n[1]}, {n[2], n[3]}, n[4]};
        g_array_append_val(landmarks, landmark);
    }
    if (fields.bad_field != NULL || (landmarks->len != 0 && landmarks->len != runs))
        rb_reader_reject(reader, key);
    return landmarks;
}
