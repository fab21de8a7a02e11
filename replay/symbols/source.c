#include "replay/symbols/source.h"

#include "replay/base/file.h"

#include <string.h>

enum { MAX_SOURCE_MIB = 32 };

static GPtrArray *read_lines(const char *path) {
    GPtrArray *lines = g_ptr_array_new();
    GString *file = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                        ? rb_read_file(path, "source", MAX_SOURCE_MIB, NULL)
                        : NULL;
    char *rest = file != NULL ? g_string_free(file, false) : NULL;
    while (rest != NULL)
        g_ptr_array_add(lines, g_strchomp(strsep(&rest, "\n")));
    return lines;
}

const char *rb_source_line(const char *path, uint32_t line) {
    static GHashTable *files;
    if (path == NULL || line == 0)
        return NULL;
    if (files == NULL)
        files = g_hash_table_new(NULL, NULL);
    GPtrArray *lines = g_hash_table_lookup(files, path);
    if (lines == NULL)
        g_hash_table_insert(files, (void *)path, lines = read_lines(path));
    return line <= lines->len ? lines->pdata[line - 1] : NULL;
}

const char *rb_source_of(const struct rb_frame *frame) {
    const char *text = frame != NULL ? rb_source_line(frame->path, frame->line) : NULL;
    return text != NULL ? text + strspn(text, " \t") : "";
}

bool rb_is_system_source(const char *path) {
    static const char *const folders[] = {"/usr/include/", "/usr/local/include/",
                                          "/include/c++/", "/lib/gcc/",
                                          "/lib/clang/",   "/include/racebench/"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (strstr(path, folders[i]) != NULL)
            return true;
    return false;
}
