#include "replay/base/scratch.h"

#include <ftw.h>
#include <stdio.h>

struct rb_scratch *rb_scratch_new(GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autofree char *folder = g_dir_make_tmp("racebench-XXXXXX", &cause);
    if (folder == NULL) {
        rb_fail(error, RB_STATUS_UNABLE, "%s; set TMPDIR to a writable folder", cause->message);
        return NULL;
    }
    struct rb_scratch *scratch = g_new(struct rb_scratch, 1);
    *scratch = (struct rb_scratch){g_canonicalize_filename(folder, NULL),
                                   g_ptr_array_new_with_free_func(g_free)};
    return scratch;
}

void rb_scratch_free(struct rb_scratch *scratch) {
    if (scratch == NULL)
        return;
    rb_remove_tree(scratch->folder);
    g_free(scratch->folder);
    g_ptr_array_unref(scratch->paths);
    g_free(scratch);
}

const char *rb_scratch_path(struct rb_scratch *scratch, const char *name) {
    char *path = g_build_filename(scratch->folder, name, NULL);
    g_ptr_array_add(scratch->paths, path);
    return path;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED) {
    (void)remove(path);
    return 0;
}

void rb_remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
