/* The C library's functions that only read or fill their caller's memory, a row each. */
#include "scheduler/intercept/hooks/redirect.h"
#include "scheduler/intercept/sync/sync.h"

#include <ctype.h>
#include <dirent.h>
#include <grp.h>
#include <netdb.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <wchar.h>

/* The arguments are a to f. `before` is evaluated before the call, and `after` once it has returned
 * `result`. Neither is, unless the caller's accesses are seen. */
/* NOLINTBEGIN(bugprone-macro-parentheses): these are statements and a list of arguments */
#define TYPED(type, name, parameters, arguments, before, after)                                    \
    RB_REDIRECT(type, name, UNWRAP parameters) {                                                   \
        const uintptr_t caller = RB_CALLER_ADDRESS;                                                \
        const bool is_seen = rb_sees_calls_from(caller);                                           \
        if (is_seen)                                                                               \
            before;                                                                                \
        type result = RB_ORIGINAL(name) arguments;                                                 \
        if (is_seen)                                                                               \
            after;                                                                                 \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define UNWRAP(...) __VA_ARGS__
#define CALL(name, before, after)                                                                  \
    TYPED(long, name, (long a, long b, long c, long d, long e, long f), (a, b, c, d, e, f),        \
          before, after)

#define NOTHING ((void)0)
#define WHEN(condition, action) ((condition) ? (action) : NOTHING)
#define READS(address, size) rb_access_for(caller, (const void *)(address), (size_t)(size), 0)
#define WRITES(address, size)                                                                      \
    rb_access_for(caller, (const void *)(address), (size_t)(size), RB_WRITES)
#define READS_TEXT(text) READS_AT_MOST(text, SIZE_MAX)
#define READS_AT_MOST(text, most)                                                                  \
    rb_access_text_for(caller, (const char *)(text), (size_t)(most), 0)
#define WRITES_TEXT(text) rb_access_text_for(caller, (const char *)(text), SIZE_MAX, RB_WRITES)
/* For a function that returns 0, or a number that is not negative, unless it fails. */
#define FILLS(address, type) WHEN((int)result >= 0, WRITES(address, sizeof(type)))
#define USES(stream) rb_await_stream((FILE *)(stream), caller)
#define TEXT(argument) ((const char *)(argument))
#define WIDE(count) ((size_t)(count) * sizeof(wchar_t))
#define WIDE_TEXT(text) WIDE(wcslen((const wchar_t *)(text)) + 1)
#define WIDE_AT_MOST(text, most) WIDE(wcsnlen((const wchar_t *)(text), (size_t)(most)) + 1)

/* ---- Streams ---- */

CALL(puts, (READS_TEXT(a), USES(stdout)), NOTHING)
CALL(fputs, (READS_TEXT(a), USES(b)), NOTHING)
CALL(fputs_unlocked, READS_TEXT(a), NOTHING)
CALL(perror, (READS_TEXT(a), USES(stderr)), NOTHING)
CALL(putchar, USES(stdout), NOTHING)
CALL(putc, USES(b), NOTHING)
CALL(fputc, USES(b), NOTHING)
CALL(getc, USES(a), NOTHING)
CALL(fgetc, USES(a), NOTHING)
CALL(fflush, USES(a), NOTHING)
CALL(fseek, USES(a), NOTHING)
CALL(ftell, USES(a), NOTHING)
CALL(fclose, USES(a), NOTHING)
CALL(fwrite_unlocked, READS(a, b *c), NOTHING)
CALL(fread_unlocked, NOTHING, WRITES(a, b *result))
CALL(fgets_unlocked, NOTHING, WRITES_TEXT(result))

#define LINE_READER(name, stream)                                                                  \
    CALL(name, (READS(a, sizeof(char *)), READS(b, sizeof(size_t)), USES(stream)),                 \
         WHEN(result > 0, (WRITES(a, sizeof(char *)), WRITES(b, sizeof(size_t)),                   \
                           WRITES(*(char **)a, result + 1))))

LINE_READER(getline, c)
LINE_READER(getdelim, d)
LINE_READER(__getdelim, d)

/* ---- Strings ---- */

static size_t compared_without_case(const char *a, const char *b, size_t most) {
    size_t same = 0;
    while (same < most && a[same] &&
           tolower((unsigned char)a[same]) == tolower((unsigned char)b[same]))
        same++;
    return same + (same < most);
}

#define READS_BOTH(size) (READS(a, size), READS(b, size))
#define SEARCHED(found_size) (result ? READS(a, result - a + (long)(found_size)) : READS_TEXT(a))

CALL(strcasecmp, READS_BOTH(compared_without_case(TEXT(a), TEXT(b), SIZE_MAX)), NOTHING)
CALL(strncasecmp, READS_BOTH(compared_without_case(TEXT(a), TEXT(b), (size_t)c)), NOTHING)
CALL(strcoll, (READS_TEXT(a), READS_TEXT(b)), NOTHING)
CALL(strxfrm, READS_TEXT(b), WHEN(result < c, WRITES(a, result + 1)))
CALL(strstr, READS_TEXT(b), SEARCHED(strlen(TEXT(b))))
CALL(strcasestr, READS_TEXT(b), SEARCHED(strlen(TEXT(b))))
CALL(strpbrk, READS_TEXT(b), SEARCHED(1))
CALL(strchrnul, NOTHING, SEARCHED(1))
CALL(rawmemchr, NOTHING, SEARCHED(1))
CALL(strspn, READS_TEXT(b), READS(a, result + 1))
CALL(strcspn, READS_TEXT(b), READS(a, result + 1))
CALL(memmem, READS(c, d), READS(a, result ? result - a + d : b))
CALL(memrchr, NOTHING, (result ? READS(result, a + c - result) : READS(a, c)))
CALL(memccpy, NOTHING, (READS(b, result ? result - a : d), WRITES(a, result ? result - a : d)))
CALL(bcopy, (READS(a, c), WRITES(b, c)), NOTHING)
CALL(stpncpy, (READS_AT_MOST(b, c), WRITES(a, c)), NOTHING)
CALL(strlcpy, READS_TEXT(b), WHEN(c, WRITES_TEXT(a)))
CALL(strlcat, READS_TEXT(b), WHEN(result < c, WRITES_TEXT(a)))
CALL(strtok_r, (READS_TEXT(b), WRITES(c, sizeof(char *))), READS_TEXT(result))
CALL(strsep, (READS_TEXT(b), WRITES(a, sizeof(char *))), READS_TEXT(result))
CALL(strerror_r, NOTHING, WHEN(result == b, WRITES_TEXT(b)))
CALL(__xpg_strerror_r, NOTHING, WHEN(c, WRITES_TEXT(b)))
CALL(qsort_r, WHEN(b > 1, WRITES(a, b *c)), NOTHING)

CALL(wcslen, NOTHING, READS(a, WIDE(result + 1)))
CALL(wcsnlen, NOTHING, READS(a, WIDE(result + (result != b))))
CALL(wcsdup, READS(a, WIDE_TEXT(a)), NOTHING)
CALL(wcscpy, (READS(b, WIDE_TEXT(b)), WRITES(a, WIDE_TEXT(b))), NOTHING)
CALL(wcscat,
     (READS(a, WIDE_TEXT(a)), READS(b, WIDE_TEXT(b)),
      WRITES((size_t)a + WIDE_TEXT(a) - WIDE(1), WIDE_TEXT(b))),
     NOTHING)
CALL(wcsncat,
     (READS(a, WIDE_TEXT(a)), READS(b, RB_MIN(WIDE_AT_MOST(b, c), WIDE(c))),
      WRITES((size_t)a + WIDE_TEXT(a) - WIDE(1), WIDE_AT_MOST(b, c))),
     NOTHING)
CALL(wcsxfrm, READS(b, WIDE_TEXT(b)), WHEN(result < c, WRITES(a, WIDE(result + 1))))
CALL(wcrtomb, NOTHING, WHEN(result > 0, WRITES(a, result)))
CALL(wctomb, NOTHING, WHEN((int)result > 0, WRITES(a, (int)result)))
CALL(wmemcpy, (READS(b, WIDE(c)), WRITES(a, WIDE(c))), NOTHING)
CALL(wmemmove, (READS(b, WIDE(c)), WRITES(a, WIDE(c))), NOTHING)
CALL(wmemset, WRITES(a, WIDE(c)), NOTHING)
CALL(wmemcmp, READS_BOTH(WIDE(c)), NOTHING)
CALL(mbstowcs, NOTHING,
     WHEN(result >= 0, (READS(b, result), WRITES(a, WIDE(result + (result < c))))))
CALL(wcstombs, NOTHING, WHEN(result >= 0, WRITES(a, result + (result < c))))

/* ---- Numbers ---- */

/* The text may be a piece of a large buffer, so only as much counts as was parsed. */
#define PARSER(type, name)                                                                         \
    RB_REDIRECT(type, name, const char *text, char **end, int base) {                              \
        const uintptr_t caller = RB_CALLER_ADDRESS;                                                \
        char *stop = (char *)text;                                                                 \
        type result = RB_ORIGINAL(name)(text, &stop, base);                                        \
        READS(text, stop - text + 1);                                                              \
        WRITES(end, sizeof *end);                                                                  \
        if (end)                                                                                   \
            *end = stop;                                                                           \
        return result;                                                                             \
    }
#define INTEGER_PARSER(name) PARSER(long, name) PARSER(long, __isoc23_##name)
#define READS_DIGITS(text) READS(text, strspn(TEXT(text), "0123456789") + 1)

INTEGER_PARSER(strtol)
INTEGER_PARSER(strtoul)
INTEGER_PARSER(strtoll)
INTEGER_PARSER(strtoull)
INTEGER_PARSER(strtoimax)
INTEGER_PARSER(strtoumax)
PARSER(float, strtof)
PARSER(double, strtod)
CALL(atoi, READS_DIGITS(a), NOTHING)
CALL(atol, READS_DIGITS(a), NOTHING)
CALL(atoll, READS_DIGITS(a), NOTHING)
TYPED(double, atof, (long a), (a), READS_DIGITS(a), NOTHING)

CALL(rand_r, WRITES(a, sizeof(unsigned)), NOTHING)
CALL(random_r, (WRITES(a, sizeof(struct random_data)), WRITES(b, sizeof(int32_t))), NOTHING)
CALL(drand48_r, (WRITES(a, sizeof(struct drand48_data)), WRITES(b, sizeof(double))), NOTHING)
CALL(lrand48_r, (WRITES(a, sizeof(struct drand48_data)), WRITES(b, sizeof(long))), NOTHING)

/* It stands for the C library's own, and is named for reports. */
static int signgam_of_lgamma;

#define MATHS(type, suffix)                                                                        \
    TYPED(type, frexp##suffix, (type x, int *a), (x, a), WRITES(a, sizeof *a), NOTHING)            \
    TYPED(type, modf##suffix, (type x, void *a), (x, a), WRITES(a, sizeof x), NOTHING)             \
    TYPED(type, lgamma##suffix, (type x), (x), WRITES(&signgam_of_lgamma, sizeof(int)), NOTHING)   \
    TYPED(type, lgamma##suffix##_r, (type x, int *a), (x, a), WRITES(a, sizeof *a), NOTHING)       \
    TYPED(type, remquo##suffix, (type x, type y, int *a), (x, y, a), WRITES(a, sizeof *a),         \
          NOTHING)                                                                                 \
    TYPED(long, sincos##suffix, (type x, void *a, void *b), (x, a, b),                             \
          (WRITES(a, sizeof x), WRITES(b, sizeof x)), NOTHING)

MATHS(float, f)
MATHS(double, )
MATHS(long double, l)

/* ---- The environment, as one variable: a change may move all of it ---- */

#define CHANGES_ENVIRONMENT WRITES(&environ, sizeof environ)

CALL(getenv, (READS_TEXT(a), READS(&environ, sizeof environ)), NOTHING)
CALL(secure_getenv, (READS_TEXT(a), READS(&environ, sizeof environ)), NOTHING)
CALL(setenv,
     (READS_TEXT(a), READS_TEXT(b),
      (int)c || !a || !getenv(TEXT(a)) ? CHANGES_ENVIRONMENT : READS(&environ, sizeof environ)),
     NOTHING)
CALL(unsetenv,
     (READS_TEXT(a), a &&getenv(TEXT(a)) ? CHANGES_ENVIRONMENT : READS(&environ, sizeof environ)),
     NOTHING)
CALL(putenv, (READS_TEXT(a), CHANGES_ENVIRONMENT), NOTHING)
CALL(clearenv, CHANGES_ENVIRONMENT, NOTHING)

/* ---- Dates ---- */

#define READS_DATE(date) READS(date, sizeof(struct tm))

CALL(localtime_r, READS(a, sizeof(time_t)), WRITES(result, sizeof(struct tm)))
CALL(gmtime_r, READS(a, sizeof(time_t)), WRITES(result, sizeof(struct tm)))
CALL(mktime, WRITES(a, sizeof(struct tm)), NOTHING)
CALL(timegm, WRITES(a, sizeof(struct tm)), NOTHING)
CALL(strftime, (READS_TEXT(c), READS_DATE(d)), WHEN(result, WRITES(a, result + 1)))
CALL(strptime, READS_TEXT(b), WHEN(result, (READS(a, result - a), WRITES(c, sizeof(struct tm)))))
CALL(asctime, READS_DATE(a), WRITES_TEXT(result))
CALL(asctime_r, READS_DATE(a), WRITES_TEXT(result))
CALL(ctime, READS(a, sizeof(time_t)), WRITES_TEXT(result))
CALL(ctime_r, READS(a, sizeof(time_t)), WRITES_TEXT(result))

/* ---- Files ---- */

#define WITH_64(name, before, after) CALL(name, before, after) CALL(name##64, before, after)

WITH_64(statvfs, READS_TEXT(a), FILLS(b, struct statvfs))
WITH_64(mkstemp, WRITES_TEXT(a), NOTHING)
WITH_64(readdir, NOTHING, WHEN(result, WRITES(result, ((struct dirent *)result)->d_reclen)))
CALL(mkdtemp, WRITES_TEXT(a), NOTHING)
CALL(tmpnam, NOTHING, WRITES_TEXT(result))
CALL(fopen, READS_TEXT(a), NOTHING)
CALL(fopen64, READS_TEXT(a), NOTHING)
CALL(opendir, READS_TEXT(a), NOTHING)
CALL(realpath, READS_TEXT(a), WRITES_TEXT(result))
CALL(getcwd, NOTHING, WRITES_TEXT(result))
CALL(remove, READS_TEXT(a), NOTHING)

/* ---- The process, users and addresses ---- */

WITH_64(getrlimit, NOTHING, FILLS(b, struct rlimit))
CALL(getrusage, NOTHING, FILLS(b, struct rusage))
CALL(getresuid, (WRITES(a, sizeof(uid_t)), WRITES(b, sizeof(uid_t)), WRITES(c, sizeof(uid_t))),
     NOTHING)
CALL(getresgid, (WRITES(a, sizeof(gid_t)), WRITES(b, sizeof(gid_t)), WRITES(c, sizeof(gid_t))),
     NOTHING)
CALL(uname, NOTHING, FILLS(a, struct utsname))
CALL(sysinfo, NOTHING, FILLS(a, struct sysinfo))
CALL(gethostname, NOTHING, WHEN((int)result == 0, WRITES_TEXT(a)))
CALL(confstr, NOTHING, WHEN(result &&c, WRITES_TEXT(b)))
CALL(backtrace, NOTHING, WRITES(a, (int)result *(long)sizeof(void *)))
CALL(sigemptyset, WRITES(a, sizeof(sigset_t)), NOTHING)
CALL(sigfillset, WRITES(a, sizeof(sigset_t)), NOTHING)
CALL(sigaddset, WRITES(a, sizeof(long)), NOTHING)
CALL(sigdelset, WRITES(a, sizeof(long)), NOTHING)

/* These return one buffer to all threads. */
CALL(getpwnam, READS_TEXT(a), WRITES(result, sizeof(struct passwd)))
CALL(getpwuid, NOTHING, WRITES(result, sizeof(struct passwd)))
CALL(getgrnam, READS_TEXT(a), WRITES(result, sizeof(struct group)))
CALL(getgrgid, NOTHING, WRITES(result, sizeof(struct group)))
CALL(gethostbyname, READS_TEXT(a), WRITES(result, sizeof(struct hostent)))
CALL(getpwnam_r, READS_TEXT(a),
     (WRITES(*(void **)e, sizeof(struct passwd)), WRITES(e, sizeof(void *))))
CALL(getpwuid_r, NOTHING, (WRITES(*(void **)e, sizeof(struct passwd)), WRITES(e, sizeof(void *))))

#define ADDRESS_SIZE(family)                                                                       \
    ((int)(family) == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr))

CALL(inet_ntop, NOTHING, WHEN(result, (READS(b, ADDRESS_SIZE(a)), WRITES_TEXT(result))))
CALL(inet_pton, READS_TEXT(b), WHEN((int)result == 1, WRITES(c, ADDRESS_SIZE(a))))
CALL(inet_aton, READS_TEXT(a), WHEN((int)result, WRITES(b, sizeof(struct in_addr))))
CALL(getaddrinfo, (READS_TEXT(a), READS_TEXT(b)), WHEN((int)result == 0, WRITES(d, sizeof(void *))))
