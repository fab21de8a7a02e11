#include "replay/trace/program.h"

#include "replay/base/file.h"
#include "replay/base/text.h"
#include "scheduler/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool has_marker(Elf *elf) {
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) != NULL &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), RB_MARKER_SECTION) == 0)
            return true;
    }
    return false;
}

static bool is_foreign_elf(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool foreign = elf_kind(elf) == ELF_K_ELF && !has_marker(elf);
    elf_end(elf);
    close(fd);
    return foreign;
}

/* A link to the program itself is not followed: some programs look at the name they were run by. */
static char *absolute_path(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real_folder = realpath(folder, NULL);
    return g_build_filename(real_folder != NULL ? real_folder : folder, name, NULL);
}

/* `advice` says what to do if there is no such file. */
static char *find_executable(const char *name, const char *advice, GError **error) {
    g_autofree char *path =
        strchr(name, '/') != NULL ? g_strdup(name) : g_find_program_in_path(name);
    if (path == NULL && g_file_test(name, G_FILE_TEST_IS_REGULAR))
        rb_fail(error, RB_STATUS_BAD_INPUT, "cannot run %s: it is not in PATH; write ./%s", name,
                name);
    else if (path == NULL)
        rb_fail(error, RB_STATUS_BAD_INPUT, "cannot run %s: it is not in PATH; %s", name, advice);
    else if (access(path, X_OK) != 0)
        rb_fail(error, RB_STATUS_BAD_INPUT, "cannot run %s: %s; %s", name, g_strerror(errno),
                advice);
    else if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        rb_fail(error, RB_STATUS_BAD_INPUT, "cannot run %s: it is not a file; %s", name, advice);
    else if (is_foreign_elf(path))
        rb_fail(error, RB_STATUS_UNABLE,
                "%s was not built for racebench; compile and link it with 'racebench cc'", name);
    else
        return absolute_path(path);
    return NULL;
}

/* Takes over `path`, which stands in for argv[0]. A NULL path gives no program. */
static struct rb_program *new_program(char *path, const char *const *argv) {
    if (path == NULL)
        return NULL;
    struct rb_program *program = g_new0(struct rb_program, 1);
    program->argv = g_strdupv((char **)argv);
    g_free(program->argv[0]);
    program->argv[0] = path;
    g_autofree char *directory = realpath(".", NULL);
    program->directory = g_strdup(directory != NULL ? directory : "/");
    return program;
}

struct rb_program *rb_program_find(const char *const *argv, GError **error) {
    return new_program(find_executable(argv[0], "give the path of an executable", error), argv);
}

static bool is_plain_name(const char *name) {
    return *name != '\0' &&
           name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")] == '\0';
}

struct rb_program *rb_program_of_scenario(const char *scenario, const char *variant, bool tsan,
                                          GError **error) {
    g_autofree char *relative =
        g_strdup_printf(RB_SCENARIOS_FOLDER "/%s/%s%s", scenario, variant, tsan ? ".tsan" : "");
    g_autofree char *path = rb_installed_path(relative);
    if (!is_plain_name(scenario) || !is_plain_name(variant) || access(path, F_OK) != 0) {
        rb_fail(error, RB_STATUS_UNABLE, "this racebench has no %sbuild of %s, variant %s; %s",
                tsan ? "ThreadSanitizer " : "", scenario, variant,
                tsan ? "'tools/dev tsan' makes one" : "'racebench list' shows what it has");
        return NULL;
    }
    struct rb_program *program = rb_program_find((const char *[]){path, NULL}, error);
    if (program != NULL) {
        program->scenario = g_strdup(scenario);
        program->variant = g_strdup(variant);
    }
    return program;
}

static struct rb_program *locate_executable(const struct rb_program *recorded,
                                            const char *replacement, GError **error) {
    char *path = find_executable(replacement != NULL ? replacement : recorded->argv[0],
                                 "say where it is with --program", error);
    struct rb_program *program = new_program(path, (const char *const *)recorded->argv);
    if (program != NULL && g_file_test(recorded->directory, G_FILE_TEST_IS_DIR)) {
        g_free(program->directory);
        program->directory = g_strdup(recorded->directory);
    }
    return program;
}

struct rb_program *rb_program_locate(const struct rb_program *recorded, const char *replacement,
                                     bool tsan, GError **error) {
    struct rb_program *program =
        replacement == NULL && recorded->scenario != NULL
            ? rb_program_of_scenario(recorded->scenario, recorded->variant, tsan, error)
            : locate_executable(recorded, replacement, error);
    if (program != NULL)
        rb_program_set_input(program, recorded->input);
    return program;
}

void rb_program_set_input(struct rb_program *program, GBytes *input) {
    GBytes *before = program->input;
    program->input = input != NULL ? g_bytes_ref(input) : NULL;
    g_bytes_unref(before);
}

void rb_program_announce(const struct rb_program *program) {
    g_autofree char *command = rb_quote_command((const char *const *)program->argv);
    g_autofree char *directory = rb_quote_word(program->directory);
    rb_say("running %s in %s", command, directory);
}

struct rb_program *rb_program_copy(const struct rb_program *program) {
    struct rb_program *copy = g_new(struct rb_program, 1);
    *copy = (struct rb_program){g_strdupv(program->argv), g_strdup(program->directory),
                                g_strdup(program->scenario), g_strdup(program->variant), NULL};
    rb_program_set_input(copy, program->input);
    return copy;
}

void rb_program_free(struct rb_program *program) {
    if (program == NULL)
        return;
    g_strfreev(program->argv);
    g_free(program->directory);
    g_free(program->scenario);
    g_free(program->variant);
    g_bytes_unref(program->input);
    g_free(program);
}

char *rb_program_label(const struct rb_program *program) {
    enum { LONGEST = 64 };
    g_autofree char *label = program->scenario != NULL
                                 ? g_strconcat(program->scenario, "-", program->variant, NULL)
                                 : g_path_get_basename(program->argv[0]);
    g_strcanon(label, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '_');
    return g_strndup(label, LONGEST);
}

char **rb_program_environment(const char *requests, const char *replies) {
    const char *const settings[][2] = {
        {RB_REQUESTS_VARIABLE, requests},
        {RB_REPLIES_VARIABLE, replies},
        {"OMP_NUM_THREADS", "1"},     /* OpenMP's threads wait where no hook sees them */
        {"LD_BIND_NOW", "1"},         /* or each schedule would bind the same symbols again */
        {"KMP_AFFINITY", "disabled"}, /* libomp aborts if --cpus is not what cpuid says */
    };
    char **environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        environment = g_environ_setenv(environment, settings[i][0], settings[i][1], TRUE);
    return environment;
}

void rb_program_add_json(const struct rb_program *program, json_t *object) {
    if (program->scenario != NULL) {
        json_object_set_new(object, "scenario", rb_json_text(program->scenario));
        json_object_set_new(object, "variant", rb_json_text(program->variant));
    }
    json_t *command = json_array();
    for (size_t i = 0; program->argv[i] != NULL; i++)
        json_array_append_new(command, rb_json_bytes(program->argv[i]));
    json_object_set_new(object, "command", command);
    json_object_set_new(object, "directory", rb_json_bytes(program->directory));
}

struct rb_program *rb_program_from_json(struct rb_reader *reader, const json_t *object) {
    struct rb_program *program = g_new0(struct rb_program, 1);
    const json_t *command = rb_read_array(reader, object, "command");
    size_t count = MAX(json_array_size(command), 1);
    program->argv = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        program->argv[i] = rb_read_bytes(reader, json_array_get(command, i), NULL);
    if (!g_path_is_absolute(program->argv[0]))
        rb_reader_reject(reader, "command");
    program->directory = rb_read_bytes(reader, object, "directory");
    program->scenario = rb_read_optional_text(reader, object, "scenario");
    if (program->scenario != NULL)
        program->variant = g_strdup(rb_read_text(reader, object, "variant"));
    return program;
}
