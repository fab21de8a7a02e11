/* memcpy and its kin, as instrumented code calls them. The linker sends those calls here, and this
 * library's own calls of the same names to the C library. */
#include "scheduler/detect/access.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/tsan/tsan.h"

#include <stdlib.h>
#include <strings.h>

#define WRAP(type, name, ...) RB_DEFINE_AS("__wrap_" #name, type, wrap_##name, __VA_ARGS__)

/* Reads `read` bytes at `from` and writes `written` at `to`: an event for each that is not 0. */
static void touch(const void *from, size_t read, const void *to, size_t written, uintptr_t caller) {
    struct rb_thread *self = rb_self;
    if (RB_TSAN && !self) {
        rb_tsan_access(from, read, 0, caller);
        rb_tsan_access(to, written, RB_WRITES, caller);
    }
    if (!self)
        return;
    rb_site site = rb_site_at(caller);
    rb_plain_access(self, from, read, 0, site);
    rb_plain_access(self, to, written, RB_WRITES, site);
}

static void read_both(const void *a, const void *b, size_t size, uintptr_t caller) {
    touch(a, size, NULL, 0, caller);
    touch(b, size, NULL, 0, caller);
}

/* The bytes that a function reads of a string, if it stops after `most`. */
static size_t extent(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    return length + (length < most);
}

static size_t compared(const char *a, const char *b, size_t most) {
    size_t same = 0;
    while (same < most && a[same] && a[same] == b[same])
        same++;
    return same + (same < most);
}

static void check_room(size_t needed, size_t room) {
    extern __attribute__((noreturn)) void fail_check(void) __asm__("__chk_fail");
    if (needed > room)
        fail_check();
}

static void *move(void *to, const void *from, size_t size, uintptr_t caller) {
    touch(from, size, to, size, caller);
    return memmove(to, from, size);
}

static void *fill(void *to, int byte, size_t size, uintptr_t caller) {
    touch(NULL, 0, to, size, caller);
    return memset(to, byte, size);
}

/* Copies at most `most` characters and a NUL, and returns where that went. */
static char *copy_text(char *to, const char *from, size_t most, uintptr_t caller) {
    size_t length = strnlen(from, most);
    touch(from, extent(from, most), to, length + 1, caller);
    memcpy(to, from, length);
    to[length] = '\0';
    return to + length;
}

static char *append(char *to, const char *from, size_t most, uintptr_t caller) {
    size_t length = strlen(to);
    touch(to, length + 1, NULL, 0, caller);
    copy_text(to + length, from, most, caller);
    return to;
}

WRAP(void *, memcpy, void *to, const void *from, size_t size) {
    return move(to, from, size, RB_CALLER_ADDRESS);
}

WRAP(void *, memmove, void *to, const void *from, size_t size) {
    return move(to, from, size, RB_CALLER_ADDRESS);
}

WRAP(void *, mempcpy, void *to, const void *from, size_t size) {
    return (char *)move(to, from, size, RB_CALLER_ADDRESS) + size;
}

WRAP(void *, memset, void *to, int byte, size_t size) {
    return fill(to, byte, size, RB_CALLER_ADDRESS);
}

WRAP(void, bzero, void *to, size_t size) {
    fill(to, 0, size, RB_CALLER_ADDRESS);
}

WRAP(void, explicit_bzero, void *to, size_t size) {
    fill(to, 0, size, RB_CALLER_ADDRESS);
}

/* clang 16 and later call these for the copies that they generate. */
RB_HOOK(void *, memcpy, void *to, const void *from, size_t size) {
    return move(to, from, size, RB_CALLER_ADDRESS);
}

RB_HOOK(void *, memmove, void *to, const void *from, size_t size) {
    return move(to, from, size, RB_CALLER_ADDRESS);
}

RB_HOOK(void *, memset, void *to, int byte, size_t size) {
    return fill(to, byte, size, RB_CALLER_ADDRESS);
}

WRAP(int, memcmp, const void *a, const void *b, size_t size) {
    read_both(a, b, size, RB_CALLER_ADDRESS);
    return memcmp(a, b, size);
}

WRAP(int, bcmp, const void *a, const void *b, size_t size) {
    read_both(a, b, size, RB_CALLER_ADDRESS);
    return memcmp(a, b, size);
}

WRAP(void *, memchr, const void *bytes, int byte, size_t size) {
    const char *found = memchr(bytes, byte, size);
    touch(bytes, found ? (size_t)(found - (const char *)bytes) + 1 : size, NULL, 0,
          RB_CALLER_ADDRESS);
    return memchr(bytes, byte, size);
}

WRAP(size_t, strlen, const char *text) {
    touch(text, strlen(text) + 1, NULL, 0, RB_CALLER_ADDRESS);
    return strlen(text);
}

WRAP(size_t, strnlen, const char *text, size_t most) {
    touch(text, extent(text, most), NULL, 0, RB_CALLER_ADDRESS);
    return strnlen(text, most);
}

WRAP(int, strcmp, const char *a, const char *b) {
    read_both(a, b, compared(a, b, SIZE_MAX), RB_CALLER_ADDRESS);
    return strcmp(a, b);
}

WRAP(int, strncmp, const char *a, const char *b, size_t most) {
    read_both(a, b, compared(a, b, most), RB_CALLER_ADDRESS);
    return strncmp(a, b, most);
}

WRAP(char *, strchr, const char *text, int character) {
    touch(text, (size_t)(strchrnul(text, character) - text) + 1, NULL, 0, RB_CALLER_ADDRESS);
    return strchr(text, character);
}

WRAP(char *, strrchr, const char *text, int character) {
    touch(text, strlen(text) + 1, NULL, 0, RB_CALLER_ADDRESS);
    return strrchr(text, character);
}

WRAP(char *, strcpy, char *to, const char *from) {
    copy_text(to, from, PTRDIFF_MAX, RB_CALLER_ADDRESS);
    return to;
}

WRAP(char *, stpcpy, char *to, const char *from) {
    return copy_text(to, from, PTRDIFF_MAX, RB_CALLER_ADDRESS);
}

WRAP(char *, strncpy, char *to, const char *from, size_t size) {
    touch(from, extent(from, size), to, size, RB_CALLER_ADDRESS);
    return strncpy(to, from, size);
}

WRAP(char *, strcat, char *to, const char *from) {
    return append(to, from, PTRDIFF_MAX, RB_CALLER_ADDRESS);
}

WRAP(char *, strncat, char *to, const char *from, size_t most) {
    return append(to, from, most, RB_CALLER_ADDRESS);
}

WRAP(char *, strdup, const char *text) {
    touch(text, strlen(text) + 1, NULL, 0, RB_CALLER_ADDRESS);
    return strdup(text);
}

WRAP(char *, strndup, const char *text, size_t most) {
    touch(text, extent(text, most), NULL, 0, RB_CALLER_ADDRESS);
    return strndup(text, most);
}

/* What _FORTIFY_SOURCE calls instead. */
WRAP(void *, __memcpy_chk, void *to, const void *from, size_t size, size_t room) {
    check_room(size, room);
    return move(to, from, size, RB_CALLER_ADDRESS);
}

WRAP(void *, __memmove_chk, void *to, const void *from, size_t size, size_t room) {
    check_room(size, room);
    return move(to, from, size, RB_CALLER_ADDRESS);
}

WRAP(void *, __memset_chk, void *to, int byte, size_t size, size_t room) {
    check_room(size, room);
    return fill(to, byte, size, RB_CALLER_ADDRESS);
}

WRAP(char *, __strcpy_chk, char *to, const char *from, size_t room) {
    check_room(strlen(from) + 1, room);
    copy_text(to, from, PTRDIFF_MAX, RB_CALLER_ADDRESS);
    return to;
}

WRAP(char *, __strncpy_chk, char *to, const char *from, size_t size, size_t room) {
    check_room(size, room);
    touch(from, extent(from, size), to, size, RB_CALLER_ADDRESS);
    return strncpy(to, from, size);
}

WRAP(char *, __strcat_chk, char *to, const char *from, size_t room) {
    check_room(strlen(to) + strlen(from) + 1, room);
    return append(to, from, PTRDIFF_MAX, RB_CALLER_ADDRESS);
}
