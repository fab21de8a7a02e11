#include "replay/base/notes.h"

#include "replay/base/text.h"

#include <string.h>

#define SEPARATOR ": "

struct rb_notes rb_notes_new(void) {
    return (struct rb_notes){rb_texts_new(), rb_texts_new(), rb_texts_new()};
}

void rb_notes_clear(struct rb_notes *notes) {
    g_clear_pointer(&notes->warnings, g_ptr_array_unref);
    g_clear_pointer(&notes->assumptions, g_ptr_array_unref);
    g_clear_pointer(&notes->uninstrumented, g_ptr_array_unref);
}

void rb_notes_merge(struct rb_notes *notes, const struct rb_notes *more) {
    rb_texts_insert_all(notes->warnings, more->warnings);
    rb_texts_insert_all(notes->assumptions, more->assumptions);
    rb_texts_insert_all(notes->uninstrumented, more->uninstrumented);
}

void rb_notes_assume(struct rb_notes *notes, const char *what, const char *text) {
    g_autofree char *assumption = g_strconcat(what, SEPARATOR, text, NULL);
    rb_texts_insert(notes->assumptions, assumption);
}

void rb_notes_add_uninstrumented(struct rb_notes *notes, const char *name) {
    rb_texts_insert(notes->uninstrumented, name);
    g_autofree char *text = g_strdup_printf(
        "%s uses threads but was not built for racebench, so its memory accesses are unseen", name);
    rb_notes_assume(notes, "unseen-accesses", text);
}

const char *rb_assumption_text(const char *assumption) {
    const char *separator = strstr(assumption, SEPARATOR);
    return separator != NULL ? separator + strlen(SEPARATOR) : assumption;
}

static char *kind_of(const char *assumption) {
    return g_strndup(assumption, strcspn(assumption, SEPARATOR));
}

GPtrArray *rb_notes_assumed_kinds(const struct rb_notes *notes) {
    GPtrArray *kinds = rb_texts_new();
    for (guint i = 0; i < notes->assumptions->len; i++) {
        g_autofree char *what = kind_of(notes->assumptions->pdata[i]);
        rb_texts_insert(kinds, what);
    }
    return kinds;
}

void rb_notes_add_json(const struct rb_notes *notes, json_t *object) {
    json_t *assumptions = json_array();
    for (guint i = 0; i < notes->assumptions->len; i++) {
        const char *assumption = notes->assumptions->pdata[i];
        g_autofree char *what = kind_of(assumption);
        json_array_append_new(assumptions,
                              json_pack("{s:o, s:o}", "what", rb_json_text(what), "text",
                                        rb_json_text(rb_assumption_text(assumption))));
    }
    json_object_set_new(object, "warnings", rb_json_texts(notes->warnings));
    json_object_set_new(object, "assumptions", assumptions);
    json_object_set_new(object, "uninstrumented", rb_json_texts(notes->uninstrumented));
}

void rb_read_notes(struct rb_reader *reader, const json_t *object, struct rb_notes *notes) {
    rb_read_texts(reader, object, "warnings", notes->warnings);
    const json_t *names = rb_read_array(reader, object, "uninstrumented");
    for (size_t i = 0; i < json_array_size(names); i++)
        rb_notes_add_uninstrumented(notes, rb_read_text(reader, json_array_get(names, i), NULL));
    const json_t *assumptions =
        rb_json_has(object, "assumptions") ? rb_read_array(reader, object, "assumptions") : NULL;
    for (size_t i = 0; i < json_array_size(assumptions); i++) {
        const json_t *assumption = json_array_get(assumptions, i);
        rb_notes_assume(notes, rb_read_text(reader, assumption, "what"),
                        rb_read_text(reader, assumption, "text"));
    }
}
