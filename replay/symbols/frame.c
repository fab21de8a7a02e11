#include "replay/symbols/frame.h"

#include "replay/base/text.h"

GPtrArray *rb_stack_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

void rb_stack_add(GPtrArray *stack, const struct rb_frame *frame) {
    g_ptr_array_add(stack, g_memdup2(frame, sizeof *frame));
}

uint32_t rb_stack_location_index(const GPtrArray *stack) {
    for (guint i = 0; i < stack->len; i++)
        if (((const struct rb_frame *)stack->pdata[i])->user)
            return i;
    return 0;
}

const struct rb_frame *rb_stack_location(const GPtrArray *stack) {
    return stack->len > 0 ? stack->pdata[rb_stack_location_index(stack)] : NULL;
}

char *rb_frame_place(const struct rb_frame *frame) {
    if (frame->file != NULL)
        return g_strdup_printf("%s:%u", frame->file, frame->line);
    return g_strdup_printf("%s+0x%x", frame->module, frame->offset);
}

json_t *rb_stack_to_json(const GPtrArray *stack) {
    json_t *array = json_array();
    for (guint i = 0; i < stack->len; i++) {
        const struct rb_frame *frame = stack->pdata[i];
        json_array_append_new(
            array, json_pack("{s:o, s:o, s:I, s:o, s:o, s:I, s:b}", "function",
                             rb_json_text(frame->function), "file", rb_json_text(frame->file),
                             "line", (json_int_t)frame->line, "path", rb_json_text(frame->path),
                             "module", rb_json_text(frame->module), "offset",
                             (json_int_t)frame->offset, "user", frame->user));
    }
    return array;
}

static const char *read_interned(struct rb_reader *reader, const json_t *object, const char *key) {
    return rb_json_has(object, key) ? rb_intern(rb_read_text(reader, object, key)) : NULL;
}

GPtrArray *rb_stack_from_json(struct rb_reader *reader, const json_t *json) {
    GPtrArray *stack = rb_stack_new();
    for (size_t i = 0; i < json_array_size(json) && reader->bad_field == NULL; i++) {
        const json_t *object = json_array_get(json, i);
        struct rb_frame frame = {
            .function = read_interned(reader, object, "function"),
            .path = read_interned(reader, object, "path"),
            .file = read_interned(reader, object, "file"),
            .module = rb_intern(rb_read_text(reader, object, "module")),
            .line = rb_read_u32(reader, object, "line"),
            .offset = rb_read_u32(reader, object, "offset"),
            .user = rb_read_bool(reader, object, "user"),
        };
        if ((frame.path == NULL) != (frame.file == NULL))
            rb_reader_reject(reader, "path");
        rb_stack_add(stack, &frame);
    }
    return stack;
}
