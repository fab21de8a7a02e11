#include "replay/base/error.h"

#include "replay/base/text.h"

#include <stdio.h>

bool rb_fail(GError **error, enum rb_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    GQuark domain = g_quark_from_static_string("racebench");
    g_propagate_error(error, g_error_new_valist(domain, (int)status, format, arguments));
    va_end(arguments);
    return false;
}

void rb_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = rb_printable(message);
    (void)fflush(stdout);
    (void)fprintf(stderr, "racebench: %s\n", line);
}
