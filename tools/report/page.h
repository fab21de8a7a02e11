/* Text for people, built a line at a time. Whatever is formatted into a line is made printable. */
#ifndef RB_REPORT_PAGE_H
#define RB_REPORT_PAGE_H

#include <glib.h>
#include <stdbool.h>

enum rb_style { RB_PLAIN, RB_STRONG, RB_FAINT, RB_BAD, RB_GOOD, RB_NOTABLE };

struct rb_page {
    GString *text;
    bool colour;
    bool shows_all; /* every finding in full, and not one for each group */
};

/* Whether `fd` is a terminal that understands escape sequences. */
bool rb_is_terminal(int fd);

/* A page for standard output: in colour on a terminal, unless NO_COLOR is set. */
struct rb_page rb_page_for_stdout(void);
/* Prints and frees it. */
void rb_page_print(struct rb_page *page);

void rb_page_add(struct rb_page *page, enum rb_style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* As rb_page_add, and ends the line. */
void rb_page_line(struct rb_page *page, enum rb_style style, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void rb_page_newline(struct rb_page *page);

#endif
