#include "replay/base/text.h"

#include <stdbool.h>
#include <string.h>

static bool is_showable(gunichar character) {
    bool reorders_text = (character >= 0x202a && character <= 0x202e) ||
                         (character >= 0x2066 && character <= 0x2069);
    bool outside_xml = character == 0xfffe || character == 0xffff;
    return g_unichar_validate(character) && !reorders_text && !outside_xml &&
           (character == '\t' || !g_unichar_iscntrl(character));
}

char *rb_printable(const char *text) {
    GString *shown = g_string_new(NULL);
    while (*text != '\0') {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (is_showable(character)) {
            g_string_append_unichar(shown, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(shown, "\\x%02x", (unsigned char)*text++);
        }
    }
    return g_string_free(shown, FALSE);
}

char *rb_quote_word(const char *word) {
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%";
    if (*word != '\0' && word[strspn(word, plain)] == '\0')
        return g_strdup(word);
    return g_shell_quote(word);
}

char *rb_quote_command(const char *const *argv) {
    GString *line = g_string_new(NULL);
    for (size_t i = 0; argv[i] != NULL; i++) {
        g_autofree char *word = rb_quote_word(argv[i]);
        g_string_append_printf(line, "%s%s", i == 0 ? "" : " ", word);
    }
    return g_string_free(line, FALSE);
}

const char *rb_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

GPtrArray *rb_texts_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

void rb_texts_insert(GPtrArray *texts, const char *text) {
    guint at = 0;
    while (at < texts->len && strverscmp(texts->pdata[at], text) < 0)
        at++;
    if (at == texts->len || strcmp(texts->pdata[at], text) != 0)
        g_ptr_array_insert(texts, (gint)at, g_strdup(text));
}

void rb_texts_insert_all(GPtrArray *texts, const GPtrArray *others) {
    for (guint i = 0; i < others->len; i++)
        rb_texts_insert(texts, others->pdata[i]);
}

char *rb_texts_join(const GPtrArray *texts, const char *separator) {
    GString *joined = g_string_new(NULL);
    for (guint i = 0; i < texts->len; i++)
        g_string_append_printf(joined, "%s%s", i == 0 ? "" : separator, (char *)texts->pdata[i]);
    return g_string_free(joined, FALSE);
}

const char *rb_intern(const char *text) {
    static GStringChunk *copies;
    if (copies == NULL)
        copies = g_string_chunk_new(1 << 16);
    return text != NULL ? g_string_chunk_insert_const(copies, text) : NULL;
}

const char *rb_intern_printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return rb_intern(text);
}
