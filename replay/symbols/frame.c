#include "replay/symbols/frame.h"

#include "replay/base/text.h"
#include "replay/symbols/openmp.h"

#include <string.h>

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

/* The size of the "operator<<" or "operator()" that `text` begins with, or 0. */
static size_t size_of_operator(const char *text) {
    if (!g_str_has_prefix(text, "operator"))
        return 0;
    const char *sign = text + strlen("operator");
    return sign - text + (g_str_has_prefix(sign, "()") ? 2 : strspn(sign, "<>=-") + (*sign == ' '));
}

const char *rb_short_function(const char *function) {
    static const char *const noise[] = {"(anonymous namespace)::", "__cxx11::", "[abi:cxx11]",
                                        " const"};
    if (rb_is_region(function))
        return rb_intern(function);
    g_autoptr(GString) whole = g_string_new(function != NULL ? function : "??");
    for (size_t i = 0; i < G_N_ELEMENTS(noise); i++)
        g_string_replace(whole, noise[i], "", 0);
    g_autoptr(GString) name = g_string_new(NULL);
    int depth = 0;
    for (const char *at = whole->str; *at != '\0'; at++) {
        size_t kept = size_of_operator(at);
        if (kept > 0) {
            g_string_append_len(name, at, depth == 0 ? (gssize)kept : 0);
            at += kept - 1;
        } else if (*at == '<' || *at == '(') {
            g_string_append(name, depth++ == 0 && *at == '<' ? "<>" : "");
        } else if (depth > 0) {
            depth -= *at == '>' || *at == ')';
        } else if (*at != ' ') {
            g_string_append_c(name, *at);
        } else if (at[1] != '<' && at[1] != '&') {
            g_string_truncate(name, 0); /* that was the result */
        }
    }
    return rb_intern(name->len > 0 ? name->str : whole->str);
}

json_t *rb_stack_to_json(const GPtrArray *stack) {
    json_t *array = json_array();
    for (guint i = 0; i < stack->len; i++) {
        const struct rb_frame *frame = stack->pdata[i];
        json_array_append_new(
            array,
            json_pack("{s:o, s:o, s:I, s:I, s:o, s:o, s:I, s:b}", "function",
                      rb_json_text(frame->function), "file", rb_json_text(frame->file), "line",
                      (json_int_t)frame->line, "column", (json_int_t)frame->column, "path",
                      rb_json_text(frame->path), "module", rb_json_text(frame->module), "offset",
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
            .column = rb_json_has(object, "column") ? rb_read_u32(reader, object, "column") : 0,
            .offset = rb_read_u32(reader, object, "offset"),
            .user = rb_read_bool(reader, object, "user"),
        };
        if ((frame.path == NULL) != (frame.file == NULL))
            rb_reader_reject(reader, "path");
        rb_stack_add(stack, &frame);
    }
    return stack;
}
