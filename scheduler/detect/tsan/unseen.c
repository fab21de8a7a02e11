/* Every thread uses the library's memory, with only the baton between them, so ThreadSanitizer
 * would take our own copying and formatting for races. These definitions are local to the library,
 * and lead past its interceptors to the C library. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stddef.h>

/* For a function of at most five arguments, none of them floating-point. */
#define UNSEEN(name)                                                                               \
    long unseen_##name(long a, long b, long c, long d, long e) __asm__(#name);                     \
    long unseen_##name(long a, long b, long c, long d, long e) {                                   \
        static long (*_Atomic function)(long, long, long, long, long);                             \
        if (!function)                                                                             \
            function = (long (*)(long, long, long, long, long))dlsym(RTLD_NEXT, #name);            \
        return function(a, b, c, d, e);                                                            \
    }

UNSEEN(memcpy)
UNSEEN(memmove)
UNSEEN(memset)
UNSEEN(memcmp)
UNSEEN(bcmp)
UNSEEN(memchr)
UNSEEN(strlen)
UNSEEN(strnlen)
UNSEEN(strcmp)
UNSEEN(strncmp)
UNSEEN(strchr)
UNSEEN(strchrnul)
UNSEEN(strrchr)
UNSEEN(strstr)
UNSEEN(strcpy)
UNSEEN(strncpy)
UNSEEN(bsearch)
UNSEEN(qsort)
UNSEEN(vsnprintf)

int unseen_snprintf(char *text, size_t size, const char *format, ...) __asm__("snprintf");
int unseen_snprintf(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    long length = unseen_vsnprintf((long)text, (long)size, (long)format, (long)arguments, 0);
    va_end(arguments);
    return (int)length;
}
