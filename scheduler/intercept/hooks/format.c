/* printf and scanf, whose formats say which memory they use. */
#include "scheduler/intercept/hooks/redirect.h"
#include "scheduler/intercept/sync/sync.h"

#include <printf.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

/* Later ones go unchecked. */
enum { MAX_ARGUMENTS = 64 };

static size_t take_number(const char **format) {
    size_t number = 0;
    for (; **format >= '0' && **format <= '9'; ++*format)
        number = 10 * number + (size_t)(**format - '0');
    return number;
}

/* The argument that "3$" names, counted from 1, or else 0. */
static size_t take_position(const char **format) {
    const char *after = *format;
    size_t position = take_number(&after);
    if (*after != '$')
        return 0;
    *format = after + 1;
    return position;
}

static void skip(const char **format, const char *characters) {
    while (**format && strchr(characters, **format))
        ++*format;
}

/* The size of an integer with the length modifier that is there. */
static size_t take_length(const char **format) {
    const char *modifier = *format;
    skip(format, "hlLqjzZt");
    if (*modifier == 'h')
        return modifier[1] == 'h' ? sizeof(char) : sizeof(short);
    return modifier == *format ? sizeof(int) : sizeof(long);
}

/* ---- Printing ---- */

struct values {
    long of[MAX_ARGUMENTS]; /* 0 for one that is floating-point */
    size_t count;
    size_t taken;
};

static void fetch_values(struct values *values, const char *format, va_list arguments) {
    int types[MAX_ARGUMENTS] = {0};
    size_t count = parse_printf_format(format, MAX_ARGUMENTS, types);
    values->count = RB_MIN(count, MAX_ARGUMENTS);
    values->taken = 0;
    va_list rest;
    va_copy(rest, arguments);
    for (size_t i = 0; i < values->count; i++) {
        if ((types[i] & ~PA_FLAG_MASK) != PA_DOUBLE)
            values->of[i] = va_arg(rest, long);
        else if (types[i] & PA_FLAG_LONG_DOUBLE)
            values->of[i] = ((void)va_arg(rest, long double), 0); /* NOLINT(*-branch-clone) */
        else
            values->of[i] = ((void)va_arg(rest, double), 0);
    }
    va_end(rest);
}

static long take_value(struct values *values, size_t position) {
    size_t index = position ? position - 1 : values->taken++;
    return index < values->count ? values->of[index] : 0;
}

/* A width or a precision. A negative one is none, and is then too large to matter. */
static size_t take_amount(const char **format, struct values *values) {
    if (**format != '*')
        return take_number(format);
    ++*format;
    return (size_t)(int)take_value(values, take_position(format));
}

void rb_read_format(uintptr_t caller, const char *format, va_list arguments) {
    if (!format || !rb_sees_calls_from(caller))
        return;
    rb_access_text_for(caller, format, SIZE_MAX, 0);
    struct values values;
    fetch_values(&values, format, arguments);
    while ((format = strchr(format, '%')) && *++format) {
        size_t position = take_position(&format), precision = SIZE_MAX;
        skip(&format, "-+ #0'I");
        take_amount(&format, &values);
        if (*format == '.' && ++format)
            precision = take_amount(&format, &values);
        size_t size = take_length(&format);
        char conversion = *format;
        format += conversion != '\0';
        const void *value = strchr("%m", conversion) ? NULL : (void *)take_value(&values, position);
        if (conversion == 'n')
            rb_access_for(caller, value, size, RB_WRITES);
        else if (conversion == 's' && size == sizeof(int))
            rb_access_text_for(caller, value, precision, 0);
        else if ((conversion == 's' || conversion == 'S') && value && precision == SIZE_MAX)
            rb_access_for(caller, value, (wcslen(value) + 1) * sizeof(wchar_t), 0);
    }
}

/* Defines a variadic function and its form with a va_list. Both come down to `call`, in which
 * `real` is the C library's function of the second kind. */
#define BOTH_FORMS(name, list_name, call, ...)                                                     \
    RB_REDIRECT(int, list_name, __VA_ARGS__, va_list arguments) {                                  \
        __auto_type real = RB_ORIGINAL(list_name);                                                 \
        return call;                                                                               \
    }                                                                                              \
    RB_REDIRECT(int, name, __VA_ARGS__, ...) {                                                     \
        __auto_type real = RB_REAL_AS(#list_name, ours_##list_name);                               \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        int result = call;                                                                         \
        va_end(arguments);                                                                         \
        return result;                                                                             \
    }

static int filled(uintptr_t caller, char **text, int length) {
    rb_access_for(caller, text, sizeof *text, RB_WRITES);
    rb_access_for(caller, length >= 0 ? *text : NULL, (size_t)length + 1, RB_WRITES);
    return length;
}

#define PRINT(stream, ...)                                                                         \
    (rb_read_format(RB_CALLER_ADDRESS, format, arguments),                                         \
     rb_await_stream(stream, RB_CALLER_ADDRESS), real(__VA_ARGS__, arguments))

BOTH_FORMS(printf, vprintf, PRINT(stdout, format), const char *format)
BOTH_FORMS(fprintf, vfprintf, PRINT(stream, stream, format), FILE *stream, const char *format)
BOTH_FORMS(dprintf, vdprintf, PRINT(NULL, fd, format), int fd, const char *format)
BOTH_FORMS(asprintf, vasprintf, filled(RB_CALLER_ADDRESS, text, PRINT(NULL, text, format)),
           char **text, const char *format)

/* ---- Scanning ---- */

/* The bytes that one conversion has stored at `target`. `*format` is at its width. */
static size_t take_conversion(const char **format, const char *target) {
    size_t width = take_number(format);
    bool allocates = **format == 'm', is_long_double = **format == 'L';
    *format += allocates;
    size_t size = take_length(format);
    char conversion = **format;
    if (conversion == '[') {
        *format += 1 + ((*format)[1] == '^');
        *format = strchrnul(*format + (**format == ']'), ']');
    }
    *format += **format != '\0';
    if (allocates || conversion == 'p')
        return sizeof(void *);
    if (conversion == 'c')
        return RB_MAX(width, 1);
    if (strchr("s[S", conversion))
        return target ? strlen(target) + 1 : 0;
    return is_long_double && strchr("aAeEfFgG", conversion) ? sizeof(long double) : size;
}

static void note_scanned(uintptr_t caller, const char *format, va_list arguments, int count) {
    const char *certain = format; /* scanning is known to have come this far */
    while (rb_sees_calls_from(caller) && (format = strchr(format, '%')) && *++format) {
        bool is_reached = count > 0 || (count == 0 && certain + strspn(certain, " ") + 1 == format);
        if (take_position(&format))
            return;
        bool stores = *format != '*' && *format != '%';
        const char *kind = format;
        skip(&kind, "0123456789hlLqjzt");
        /* A %n is not counted. */
        if (stores && (*kind == 'n' ? !is_reached : count-- <= 0))
            return;
        skip(&format, "*'");
        const char *target = stores ? va_arg(arguments, char *) : NULL;
        rb_access_for(caller, target, take_conversion(&format, target), RB_WRITES);
        certain = stores ? format : certain;
    }
}

/* The source is a string, or else a stream. */
static int scan(uintptr_t caller, int (*real)(void *, const char *, va_list), void *source,
                bool is_text, const char *format, va_list arguments) {
    if (is_text)
        rb_access_text_for(caller, source, SIZE_MAX, 0);
    else
        rb_await_stream(source, caller);
    va_list targets;
    va_copy(targets, arguments);
    int count = real(source, format, arguments);
    note_scanned(caller, format, targets, count);
    va_end(targets);
    return count;
}

#define SCAN(is_text) scan(RB_CALLER_ADDRESS, real, source, is_text, format, arguments)
/* Each standard has its own symbols. */
#define SCANNERS(prefix)                                                                           \
    BOTH_FORMS(prefix##sscanf, prefix##vsscanf, SCAN(true), void *source, const char *format)      \
    BOTH_FORMS(prefix##fscanf, prefix##vfscanf, SCAN(false), void *source, const char *format)

SCANNERS()
SCANNERS(__isoc99_)
SCANNERS(__isoc23_)
