/* memcpy and its kin. */
#include "scheduler/intercept/hooks/wrap.h"

#include <stdlib.h>
#include <strings.h>

static void read_both(const void *a, const void *b, size_t size, uintptr_t caller) {
    rb_access_buffers(a, size, NULL, 0, caller);
    rb_access_buffers(b, size, NULL, 0, caller);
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
    rb_access_buffers(from, size, to, size, caller);
    return memmove(to, from, size);
}

static void *fill(void *to, int byte, size_t size, uintptr_t caller) {
    rb_access_buffers(NULL, 0, to, size, caller);
    return memset(to, byte, size);
}

/* Copies at most `most` characters and a NUL, and returns where that went. */
static char *copy_text(char *to, const char *from, size_t most, uintptr_t caller) {
    size_t length = strnlen(from, most);
    rb_access_buffers(from, extent(from, most), to, length + 1, caller);
    memcpy(to, from, length);
    to[length] = '\0';
    return to + length;
}

static char *append(char *to, const char *from, size_t most, uintptr_t caller) {
    size_t length = strlen(to);
    rb_access_buffers(to, length + 1, NULL, 0, caller);
    copy_text(to + length, from, most, caller);
    return to;
}

RB_WRAP(void *, memmove, void *to, const void *from, size_t size) {
    return move(to, from, size, RB_CALLER_ADDRESS);
}

RB_WRAP(void *, mempcpy, void *to, const void *from, size_t size) {
    return (char *)move(to, from, size, RB_CALLER_ADDRESS) + size;
}

RB_WRAP(void *, memset, void *to, int byte, size_t size) {
    return fill(to, byte, size, RB_CALLER_ADDRESS);
}

RB_WRAP(void, bzero, void *to, size_t size) {
    fill(to, 0, size, RB_CALLER_ADDRESS);
}

RB_WRAP(int, memcmp, const void *a, const void *b, size_t size) {
    read_both(a, b, size, RB_CALLER_ADDRESS);
    return memcmp(a, b, size);
}

RB_WRAP(void *, memchr, const void *bytes, int byte, size_t size) {
    const char *found = memchr(bytes, byte, size);
    rb_access_buffers(bytes, found ? (size_t)(found - (const char *)bytes) + 1 : size, NULL, 0,
                      RB_CALLER_ADDRESS);
    return (void *)memchr(bytes, byte, size);
}

RB_WRAP(size_t, strlen, const char *text) {
    rb_access_buffers(text, strlen(text) + 1, NULL, 0, RB_CALLER_ADDRESS);
    return strlen(text);
}

RB_WRAP(size_t, strnlen, const char *text, size_t most) {
    rb_access_buffers(text, extent(text, most), NULL, 0, RB_CALLER_ADDRESS);
    return strnlen(text, most);
}

RB_WRAP(int, strcmp, const char *a, const char *b) {
    read_both(a, b, compared(a, b, SIZE_MAX), RB_CALLER_ADDRESS);
    return strcmp(a, b);
}

RB_WRAP(int, strncmp, const char *a, const char *b, size_t most) {
    read_both(a, b, compared(a, b, most), RB_CALLER_ADDRESS);
    return strncmp(a, b, most);
}

RB_WRAP(char *, strchr, const char *text, int character) {
    rb_access_buffers(text, (size_t)(strchrnul(text, character) - text) + 1, NULL, 0,
                      RB_CALLER_ADDRESS);
    return (char *)strchr(text, character);
}

RB_WRAP(char *, strrchr, const char *text, int character) {
    rb_access_buffers(text, strlen(text) + 1, NULL, 0, RB_CALLER_ADDRESS);
    return (char *)strrchr(text, character);
}

RB_WRAP(char *, strcpy, char *to, const char *from) {
    copy_text(to, from, PTRDIFF_MAX, RB_CALLER_ADDRESS);
    return to;
}

RB_WRAP(char *, stpcpy, char *to, const char *from) {
    return copy_text(to, from, PTRDIFF_MAX, RB_CALLER_ADDRESS);
}

RB_WRAP(char *, strncpy, char *to, const char *from, size_t size) {
    rb_access_buffers(from, extent(from, size), to, size, RB_CALLER_ADDRESS);
    return strncpy(to, from, size);
}

RB_WRAP(char *, strcat, char *to, const char *from) {
    return append(to, from, PTRDIFF_MAX, RB_CALLER_ADDRESS);
}

RB_WRAP(char *, strncat, char *to, const char *from, size_t most) {
    return append(to, from, most, RB_CALLER_ADDRESS);
}

RB_WRAP(char *, strdup, const char *text) {
    rb_access_buffers(text, strlen(text) + 1, NULL, 0, RB_CALLER_ADDRESS);
    return strdup(text);
}

RB_WRAP(char *, strndup, const char *text, size_t most) {
    rb_access_buffers(text, extent(text, most), NULL, 0, RB_CALLER_ADDRESS);
    return strndup(text, most);
}

/* What _FORTIFY_SOURCE calls instead. */
RB_WRAP(void *, __memmove_chk, void *to, const void *from, size_t size, size_t room) {
    check_room(size, room);
    return move(to, from, size, RB_CALLER_ADDRESS);
}

RB_WRAP(void *, __memset_chk, void *to, int byte, size_t size, size_t room) {
    check_room(size, room);
    return fill(to, byte, size, RB_CALLER_ADDRESS);
}

RB_WRAP(char *, __strcpy_chk, char *to, const char *from, size_t room) {
    check_room(strlen(from) + 1, room);
    copy_text(to, from, PTRDIFF_MAX, RB_CALLER_ADDRESS);
    return to;
}

RB_WRAP(char *, __strncpy_chk, char *to, const char *from, size_t size, size_t room) {
    check_room(size, room);
    rb_access_buffers(from, extent(from, size), to, size, RB_CALLER_ADDRESS);
    return strncpy(to, from, size);
}

RB_WRAP(char *, __strcat_chk, char *to, const char *from, size_t room) {
    check_room(strlen(to) + strlen(from) + 1, room);
    return append(to, from, PTRDIFF_MAX, RB_CALLER_ADDRESS);
}

RB_ALIAS(__wrap_memcpy, __wrap_memmove);
RB_ALIAS(__wrap___memcpy_chk, __wrap___memmove_chk);
RB_ALIAS(__wrap_explicit_bzero, __wrap_bzero);
RB_ALIAS(__wrap_bcmp, __wrap_memcmp);
/* clang 16 and later call these for the copies that they generate. */
RB_ALIAS(__tsan_memcpy, __wrap_memmove);
RB_ALIAS(__tsan_memmove, __wrap_memmove);
RB_ALIAS(__tsan_memset, __wrap_memset);
