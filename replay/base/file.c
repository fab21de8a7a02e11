#include "replay/base/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns 0 or an errno. */
static int read_stream(FILE *file, size_t limit, GString *text) {
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && (size_t)status.st_size > limit)
        return EFBIG;
    char chunk[64 * 1024];
    for (size_t got = 0; (got = fread(chunk, 1, sizeof chunk, file)) > 0;) {
        if (text->len + got > limit)
            return EFBIG;
        g_string_append_len(text, chunk, (gssize)got);
    }
    return ferror(file) ? errno : 0;
}

/* Closes `file`, which is NULL if it could not be opened. */
static GString *read_and_close(FILE *file, const char *path, const char *what, size_t limit_mib,
                               GError **error) {
    int cause = errno;
    g_autoptr(GString) text = g_string_new(NULL);
    if (file != NULL) {
        cause = read_stream(file, limit_mib << 20, text);
        (void)fclose(file);
    }
    if (cause == EFBIG)
        rb_fail(error, RB_STATUS_BAD_INPUT, "%s is larger than %zu MiB, the limit for a %s", path,
                limit_mib, what);
    else if (cause != 0)
        rb_fail(error, RB_STATUS_BAD_INPUT, "cannot read the %s %s: %s", what, path,
                g_strerror(cause));
    return cause == 0 ? g_steal_pointer(&text) : NULL;
}

GString *rb_read_file(const char *path, const char *what, size_t limit_mib, GError **error) {
    GString *text = read_and_close(fopen(path, "re"), path, what, limit_mib, error);
    if (text != NULL && g_str_has_prefix(text->str, "\xef\xbb\xbf"))
        g_string_erase(text, 0, 3);
    return text;
}

GBytes *rb_read_exactly(const char *path, const char *what, size_t limit_mib, GError **error) {
    bool is_ours = strcmp(path, "-") == 0;
    FILE *file = is_ours ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re");
    GString *bytes =
        read_and_close(file, is_ours ? "standard input" : path, what, limit_mib, error);
    return bytes != NULL ? g_string_free_to_bytes(bytes) : NULL;
}

/* Renaming over /dev/stdout, a pipe or a link would replace it. */
static bool must_write_in_place(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool write_in_place(const char *path, const char *data, size_t size) {
    FILE *file = fopen(path, "we");
    if (file == NULL)
        return false;
    bool written = fwrite(data, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

bool rb_write_file(const char *path, const char *data, size_t size, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) cause = NULL;
    bool written =
        g_mkdir_with_parents(folder, 0777) == 0 &&
        (must_write_in_place(path) ? write_in_place(path, data, size)
                                   : g_file_set_contents(path, data, (gssize)size, &cause));
    return written || rb_fail(error, RB_STATUS_UNABLE, "cannot write %s: %s", path,
                              cause != NULL ? cause->message : g_strerror(errno));
}

bool rb_check_writable_folder(const char *folder, const char *option, GError **error) {
    g_autofree char *existing = g_canonicalize_filename(folder, NULL);
    while (access(existing, F_OK) != 0 && errno == ENOENT) {
        char *parent = g_path_get_dirname(existing);
        g_free(existing);
        existing = parent;
    }
    /* Permissions do not tell of a read-only or a made-up file system; trying does. */
    g_autofree char *probe = g_build_filename(existing, ".racebench-XXXXXX", NULL);
    int fd = g_mkstemp(probe);
    if (fd < 0)
        return rb_fail(error, RB_STATUS_BAD_INPUT, "cannot write in %s: %s; give another %s",
                       folder, g_strerror(errno), option);
    close(fd);
    unlink(probe);
    return true;
}

bool rb_check_writable_file(const char *path, const char *option, GError **error) {
    if (*path == '\0' || g_file_test(path, G_FILE_TEST_IS_DIR))
        return rb_fail(error, RB_STATUS_BAD_INPUT, "%s needs the name of a file, not '%s'", option,
                       path);
    g_autofree char *folder = g_path_get_dirname(path);
    return must_write_in_place(path) || rb_check_writable_folder(folder, option, error);
}

char *rb_installed_path(const char *relative) {
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(command, "..", "..", relative, NULL);
    return g_canonicalize_filename(path, NULL);
}
