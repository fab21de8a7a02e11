/* Text that came from a program or a file, made safe to show. The caller frees each result. */
#ifndef RB_REPLAY_BASE_TEXT_H
#define RB_REPLAY_BASE_TEXT_H

#include <glib.h>
#include <stdint.h>

/* One line of UTF-8, fit for a terminal and for XML: stray bytes, and the control characters other
 * than a tab, become \xNN. */
char *rb_printable(const char *text);

/* The words of `argv` as one line that a shell reads back as those words. */
char *rb_quote_command(const char *const *argv);
char *rb_quote_word(const char *word);

/* "s" unless `count` is 1. Static. */
const char *rb_plural(uint64_t count);

/* An array that owns its strings. rb_texts_insert keeps it sorted, with a copy of each once. */
GPtrArray *rb_texts_new(void);
void rb_texts_insert(GPtrArray *texts, const char *text);
void rb_texts_insert_all(GPtrArray *texts, const GPtrArray *others);
char *rb_texts_join(const GPtrArray *texts, const char *separator);

/* The one copy of `text`, which lasts as long as the process, or NULL for NULL. Unlike GLib's
 * quarks, these take memory in proportion to their number. */
const char *rb_intern(const char *text);
const char *rb_intern_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
