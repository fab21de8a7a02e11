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

/* The marker is the hello that the program would say, or NULL. */
static const struct rb_hello *marker_of(Elf *elf) {
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == NULL ||
            g_strcmp0(elf_strptr(elf, names, header.sh_name), RB_MARKER_SECTION) != 0)
            continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        return data != NULL && data->d_size >= sizeof(struct rb_hello) ? data->d_buf : NULL;
    }
    return NULL;
}

enum format { NO_ELF, FOREIGN_ELF, FIRST_RELEASE_ELF, OUR_ELF };

static enum format format_of(const char *path) {
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return NO_ELF;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const struct rb_hello *marker = elf_kind(elf) == ELF_K_ELF ? marker_of(elf) : NULL;
    enum format format = elf_kind(elf) != ELF_K_ELF ? NO_ELF
                         : marker == NULL           ? FOREIGN_ELF
                         : marker->version == 1     ? FIRST_RELEASE_ELF
                                                    : OUR_ELF;
    elf_end(elf);
    close(fd);
    return format;
}

static enum format format_in(const char *directory, const char *word) {
    g_autofree char *path = g_canonicalize_filename(word, directory);
    return format_of(path);
}

const char *rb_command_subject(const char *const *argv, const char *directory) {
    for (; *argv != NULL; argv++)
        if (format_in(directory, *argv) >= FIRST_RELEASE_ELF)
            return *argv;
    return NULL;
}

/* That of the first program built for racebench that a word names, or that a shell's command does.
 */
static enum format format_named(const char *const *words, const char *directory) {
    for (; *words != NULL; words++) {
        g_auto(GStrv) inner = NULL;
        g_shell_parse_argv(*words, NULL, &inner, NULL);
        const char *subject = rb_command_subject((const char *[]){*words, NULL}, directory);
        if (subject == NULL && inner != NULL)
            subject = rb_command_subject((const char *const *)inner, directory);
        if (subject != NULL)
            return format_in(directory, subject);
    }
    return NO_ELF;
}

/* A link to the program itself is not followed: some programs look at the name they were run by. */
static char *absolute_path(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real_folder = realpath(folder, NULL);
    return g_build_filename(real_folder != NULL ? real_folder : folder, name, NULL);
}

/* `advice` says what to do if there is no such file. A launcher need not be built for racebench. */
static char *find_executable(const char *name, bool is_launcher, const char *advice,
                             GError **error) {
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
    else if (!is_launcher && format_of(path) == FOREIGN_ELF)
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
    bool is_launcher = format_named(argv + 1, NULL) != NO_ELF;
    return new_program(
        find_executable(argv[0], is_launcher, "give the path of an executable", error), argv);
}

static bool is_plain_name(const char *name) {
    return *name != '\0' &&
           name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")] == '\0';
}

struct rb_program *rb_program_of_scenario(const char *scenario, const char *variant, bool tsan,
                                          char *const *arguments, GError **error) {
    bool is_outside = g_path_is_absolute(scenario);
    g_autofree char *folder = is_outside ? g_strdup("") : rb_installed_path(RB_SCENARIOS_FOLDER);
    g_autofree char *path = g_strconcat(folder, is_outside ? "" : "/", scenario, "/", variant,
                                        tsan ? ".tsan" : "", NULL);
    if (!is_outside &&
        (!is_plain_name(scenario) || !is_plain_name(variant) || access(path, F_OK) != 0)) {
        rb_fail(error, RB_STATUS_UNABLE, "this racebench has no %sbuild of %s, variant %s; %s",
                tsan ? "ThreadSanitizer " : "", scenario, variant,
                tsan ? "'tools/dev tsan' makes one" : "'racebench list' shows what it has");
        return NULL;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, path);
    if (arguments != NULL)
        g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    struct rb_program *program = new_program(
        find_executable(path, false, "build the scenario", error), (const char *const *)argv);
    if (program != NULL) {
        program->scenario = g_strdup(scenario);
        program->variant = g_strdup(variant);
    }
    return program;
}

static struct rb_program *locate_executable(const struct rb_program *recorded,
                                            const char *replacement, GError **error) {
    bool is_launcher =
        format_named((const char *const *)recorded->argv + 1, recorded->directory) != NO_ELF;
    char *path = find_executable(replacement != NULL ? replacement : recorded->argv[0], is_launcher,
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
    struct rb_program *program = replacement == NULL && recorded->scenario != NULL
                                     ? rb_program_of_scenario(recorded->scenario, recorded->variant,
                                                              tsan, recorded->argv + 1, error)
                                     : locate_executable(recorded, replacement, error);
    if (program == NULL)
        return NULL;
    rb_program_set_input(program, recorded->input);
    program->environment = g_strdupv(recorded->environment);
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
    g_autofree char *settings = program->environment != NULL
                                    ? rb_quote_command((const char *const *)program->environment)
                                    : NULL;
    rb_say("running %s in %s%s%s", command, directory, settings != NULL ? ", with " : "",
           settings != NULL ? settings : "");
}

struct rb_program *rb_program_copy(const struct rb_program *program) {
    struct rb_program *copy = g_new(struct rb_program, 1);
    *copy = (struct rb_program){.argv = g_strdupv(program->argv),
                                .directory = g_strdup(program->directory),
                                .environment = g_strdupv(program->environment),
                                .scenario = g_strdup(program->scenario),
                                .variant = g_strdup(program->variant)};
    rb_program_set_input(copy, program->input);
    return copy;
}

void rb_program_free(struct rb_program *program) {
    if (program == NULL)
        return;
    g_strfreev(program->argv);
    g_free(program->directory);
    g_strfreev(program->environment);
    g_free(program->scenario);
    g_free(program->variant);
    g_bytes_unref(program->input);
    g_free(program);
}

char *rb_program_label(const struct rb_program *program) {
    enum { LONGEST = 64 };
    g_autofree char *name = g_path_get_basename(program->scenario ?: program->argv[0]);
    g_autofree char *label = g_strjoin("-", name, program->variant, NULL);
    g_strcanon(label, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '_');
    return g_strndup(label, LONGEST);
}

void rb_program_add_setting(struct rb_program *program, const char *setting) {
    guint count = program->environment != NULL ? g_strv_length(program->environment) : 0;
    program->environment = g_renew(char *, program->environment, count + 2);
    program->environment[count] = g_strdup(setting);
    program->environment[count + 1] = NULL;
}

char **rb_program_own_environment(const struct rb_program *program) {
    char **environment = g_get_environ();
    for (char **setting = program->environment; setting != NULL && *setting != NULL; setting++) {
        const char *equals = strchrnul(*setting, '=');
        g_autofree char *name = g_strndup(*setting, equals - *setting);
        environment = *equals == '=' ? g_environ_setenv(environment, name, equals + 1, TRUE)
                                     : g_environ_unsetenv(environment, name);
    }
    return environment;
}

char **rb_program_environment(const struct rb_program *program, enum rb_rules rules,
                              const char *requests, const char *replies) {
    char **environment = rb_program_own_environment(program);
    environment = g_environ_setenv(environment, RB_REQUESTS_VARIABLE, requests, TRUE);
    environment = g_environ_setenv(environment, RB_REPLIES_VARIABLE, replies, TRUE);
    /* Or each schedule would bind the same symbols again. */
    environment = g_environ_setenv(environment, "LD_BIND_NOW", "1", TRUE);
    /* By the first release's rules a program runs on its own OpenMP library, whose threads wait
     * where no hook sees them, and which aborts if --cpus is not what cpuid says. */
    if (rules == RB_RULES_THREADS)
        environment = g_environ_setenv(environment, "OMP_THREAD_LIMIT", "1", TRUE);
    if (rules == RB_RULES_THREADS ||
        format_named((const char *const *)program->argv, program->directory) == FIRST_RELEASE_ELF) {
        environment = g_environ_setenv(environment, "OMP_NUM_THREADS", "1", TRUE);
        environment = g_environ_setenv(environment, "KMP_AFFINITY", "disabled", TRUE);
    }
    return environment;
}

static json_t *words_to_json(char *const *words) {
    json_t *array = json_array();
    for (; *words != NULL; words++)
        json_array_append_new(array, rb_json_bytes(*words));
    return array;
}

/* At least one. */
static char **read_words(struct rb_reader *reader, const json_t *object, const char *key) {
    const json_t *array = rb_read_array(reader, object, key);
    size_t count = MAX(json_array_size(array), 1);
    char **words = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        words[i] = rb_read_bytes(reader, json_array_get(array, i), NULL);
    return words;
}

void rb_program_add_json(const struct rb_program *program, json_t *object) {
    if (program->scenario != NULL) {
        json_object_set_new(object, "scenario", rb_json_text(program->scenario));
        json_object_set_new(object, "variant", rb_json_text(program->variant));
    }
    json_object_set_new(object, "command", words_to_json(program->argv));
    json_object_set_new(object, "directory", rb_json_bytes(program->directory));
    if (program->environment != NULL)
        json_object_set_new(object, "environment", words_to_json(program->environment));
}

struct rb_program *rb_program_from_json(struct rb_reader *reader, const json_t *object) {
    struct rb_program *program = g_new0(struct rb_program, 1);
    program->argv = read_words(reader, object, "command");
    if (rb_json_has(object, "environment"))
        program->environment = read_words(reader, object, "environment");
    if (!g_path_is_absolute(program->argv[0]))
        rb_reader_reject(reader, "command");
    program->directory = rb_read_bytes(reader, object, "directory");
    program->scenario = rb_read_optional_text(reader, object, "scenario");
    if (program->scenario != NULL)
        program->variant = g_strdup(rb_read_text(reader, object, "variant"));
    return program;
}
