#include "replay/session/folder.h"

#include <errno.h>
#include <sys/stat.h>

bool rb_needs_folder(const struct rb_program *program, const struct rb_config *config) {
    return config->is_private || program->input != NULL;
}

static bool write_input(const char *folder, GBytes *input, GError **error) {
    g_autofree char *path = g_build_filename(folder, RB_INPUT_FILE, NULL);
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents_full(path, g_bytes_get_data(input, NULL),
                                    (gssize)g_bytes_get_size(input), G_FILE_SET_CONTENTS_NONE,
                                    S_IRUSR | S_IWUSR, &cause) ||
           rb_fail(error, RB_STATUS_UNABLE, "%s; set TMPDIR to a folder with room for --stdin",
                   cause->message);
}

bool rb_make_folder(struct rb_scratch *scratch, const struct rb_program *program,
                    struct rb_config *config, GError **error) {
    const char *folder = rb_scratch_path(scratch, "world"); /* debug/gdb/start.sh names it too */
    if (g_strlcpy(config->folder, folder, sizeof config->folder) >= sizeof config->folder)
        return rb_fail(error, RB_STATUS_UNABLE,
                       "a temporary folder's path must be shorter than %zu bytes; set TMPDIR to a "
                       "shorter one than %s",
                       sizeof config->folder, g_get_tmp_dir());
    if (mkdir(folder, S_IRWXU) != 0)
        return rb_fail(error, RB_STATUS_UNABLE, "cannot make %s: %s; set TMPDIR to another folder",
                       folder, g_strerror(errno));
    config->has_input = program->input != NULL;
    return program->input == NULL || write_input(folder, program->input, error);
}
