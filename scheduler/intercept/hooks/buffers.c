/* Functions that fill or send their caller's buffer, and those that keep one for all threads. */
#include "scheduler/intercept/hooks/redirect.h"
#include "scheduler/intercept/hooks/wrap.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/report/expectation.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The event comes before its effect, so the text is first only measured. */
static RB_PRINTF_LIST(3) int format_into(char *to, size_t room, const char *format,
                                         va_list arguments, uintptr_t caller) {
    rb_read_format(caller, format, arguments);
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    if (length < 0 || room == 0)
        return length;
    rb_access_buffers(NULL, 0, to, RB_MIN((size_t)length + 1, room), caller);
    return room == SIZE_MAX ? vsprintf(to, format, arguments)
                            : vsnprintf(to, room, format, arguments);
}

RB_PRINTF_LIST(3)
RB_WRAP(int, vsnprintf, char *to, size_t room, const char *format, va_list arguments) {
    return format_into(to, room, format, arguments, RB_CALLER_ADDRESS);
}

RB_PRINTF_LIST(2) RB_WRAP(int, vsprintf, char *to, const char *format, va_list arguments) {
    return format_into(to, SIZE_MAX, format, arguments, RB_CALLER_ADDRESS);
}

RB_PRINTF(3) RB_WRAP(int, snprintf, char *to, size_t room, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = format_into(to, room, format, arguments, RB_CALLER_ADDRESS);
    va_end(arguments);
    return length;
}

RB_PRINTF(2) RB_WRAP(int, sprintf, char *to, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = format_into(to, SIZE_MAX, format, arguments, RB_CALLER_ADDRESS);
    va_end(arguments);
    return length;
}

/* A stream may be waited for, so what it delivers is known, and counts, only afterwards. */
RB_WRAP(size_t, fread, void *to, size_t size, size_t count, FILE *stream) {
    rb_await_stream(stream, RB_CALLER_ADDRESS);
    size_t got = fread(to, size, count, stream);
    rb_access_buffers(NULL, 0, to, got * size, RB_CALLER_ADDRESS);
    return got;
}

RB_WRAP(char *, fgets, char *to, int room, FILE *stream) {
    rb_await_stream(stream, RB_CALLER_ADDRESS);
    char *line = fgets(to, room, stream);
    rb_access_buffers(NULL, 0, line, line ? strlen(line) + 1 : 0, RB_CALLER_ADDRESS);
    return line;
}

RB_WRAP(size_t, fwrite, const void *from, size_t size, size_t count, FILE *stream) {
    rb_access_buffers(from, size * count, NULL, 0, RB_CALLER_ADDRESS);
    rb_await_stream(stream, RB_CALLER_ADDRESS);
    size_t written = fwrite(from, size, count, stream);
    if (stream == stdout)
        rb_watch_buffered_output(RB_CALLER_ADDRESS);
    return written;
}

RB_WRAP(void, qsort, void *items, size_t count, size_t size,
        int (*compare)(const void *, const void *)) {
    rb_access_buffers(NULL, 0, items, count > 1 ? count * size : 0, RB_CALLER_ADDRESS);
    qsort(items, count, size, compare);
}

/* These stand for the C library's own, and are named for reports. */
static char *position_of_strtok;
static struct tm result_of_localtime;

RB_WRAP(char *, strtok, char *text, const char *separators) {
    rb_access_buffers(NULL, 0, &position_of_strtok, sizeof position_of_strtok, RB_CALLER_ADDRESS);
    rb_access_text_for(RB_CALLER_ADDRESS, separators, SIZE_MAX, 0);
    char *token = strtok_r(text, separators, &position_of_strtok);
    rb_access_text_for(RB_CALLER_ADDRESS, token, SIZE_MAX, 0);
    return token;
}

RB_WRAP(struct tm *, localtime, const time_t *time) {
    rb_access_buffers(time, sizeof *time, &result_of_localtime, sizeof result_of_localtime,
                      RB_CALLER_ADDRESS);
    tzset();
    return localtime_r(time, &result_of_localtime);
}

RB_WRAP(struct tm *, gmtime, const time_t *time) {
    rb_access_buffers(time, sizeof *time, &result_of_localtime, sizeof result_of_localtime,
                      RB_CALLER_ADDRESS);
    return gmtime_r(time, &result_of_localtime);
}
