/* Small files, written and read whole. */
#ifndef TESTS_PROGRAMS_FILES_TEXT_H
#define TESTS_PROGRAMS_FILES_TEXT_H

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static inline void put_text(const char *path, int flags, const char *text) {
    int file = open(path, O_WRONLY | flags, 0600);
    assert(file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text));
    close(file);
}

static inline bool has_text(const char *path, const char *text) {
    char found[64] = "";
    int file = open(path, O_RDONLY);
    assert(file >= 0 && read(file, found, sizeof found - 1) >= 0);
    close(file);
    return strcmp(found, text) == 0;
}

static inline bool is_missing(const char *path) {
    return access(path, F_OK) != 0 && errno == ENOENT;
}

#endif
