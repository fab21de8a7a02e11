#include "tools/report/page.h"

#include "replay/base/text.h"

#include <stdio.h>
#include <unistd.h>

bool rb_is_terminal(int fd) {
    return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

struct rb_page rb_page_for_stdout(void) {
    const char *no_colour = g_getenv("NO_COLOR");
    bool wanted = no_colour == NULL || *no_colour == '\0';
    return (struct rb_page){g_string_new(NULL), .colour = wanted && rb_is_terminal(STDOUT_FILENO)};
}

void rb_page_print(struct rb_page *page) {
    (void)fputs(page->text->str, stdout);
    (void)fflush(stdout);
    g_string_free(g_steal_pointer(&page->text), TRUE);
}

G_GNUC_PRINTF(3, 0)
static void add(struct rb_page *page, enum rb_style style, const char *format, va_list arguments) {
    static const char *const codes[] = {[RB_STRONG] = "1",
                                        [RB_FAINT] = "2",
                                        [RB_BAD] = "1;31",
                                        [RB_GOOD] = "32",
                                        [RB_NOTABLE] = "33"};
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autofree char *text = rb_printable(raw);
    if (page->colour && style != RB_PLAIN)
        g_string_append_printf(page->text, "\033[%sm%s\033[0m", codes[style], text);
    else
        g_string_append(page->text, text);
}

void rb_page_add(struct rb_page *page, enum rb_style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(page, style, format, arguments);
    va_end(arguments);
}

void rb_page_line(struct rb_page *page, enum rb_style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(page, style, format, arguments);
    va_end(arguments);
    rb_page_newline(page);
}

void rb_page_newline(struct rb_page *page) {
    g_string_append_c(page->text, '\n');
}
