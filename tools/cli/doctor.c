/* racebench doctor: takes a small faulty program through each tool, as a user would. */
#include "replay/base/file.h"
#include "replay/base/json.h"
#include "replay/base/scratch.h"
#include "replay/base/spawn.h"
#include "replay/base/text.h"
#include "replay/debug/rr.h"
#include "tools/cli/commands.h"
#include "tools/cli/options.h"

#include <stdio.h>
#include <sys/wait.h>

/* Both C and C++. */
static const char racy_program[] = "#include <pthread.h>\n"
                                   "int hits;\n"
                                   "static void *count_a_hit(void *unused) {\n"
                                   "    hits++;\n"
                                   "    return unused;\n"
                                   "}\n"
                                   "int main(void) {\n"
                                   "    pthread_t a, b;\n"
                                   "    pthread_create(&a, 0, count_a_hit, 0);\n"
                                   "    pthread_create(&b, 0, count_a_hit, 0);\n"
                                   "    pthread_join(a, 0);\n"
                                   "    pthread_join(b, 0);\n"
                                   "}\n";

/* Only the plug-in shows clang's accesses of this size. */
static const char wide_program[] = "#include <pthread.h>\n"
                                   "float __attribute__((vector_size(32))) sums;\n"
                                   "static void *add(void *unused) {\n"
                                   "    sums += sums;\n"
                                   "    return unused;\n"
                                   "}\n"
                                   "int main(void) {\n"
                                   "    pthread_t other;\n"
                                   "    pthread_create(&other, 0, add, 0);\n"
                                   "    add(0);\n"
                                   "    pthread_join(other, 0);\n"
                                   "}\n";

struct doctor {
    struct rb_scratch *scratch;
    const char *self;
    const char *trace; /* of the first build that worked, or NULL */
};

struct check {
    const char *name;
    /* Returns what was seen to work, or NULL with the error set. */
    const char *(*run)(struct doctor *doctor, const struct check *check, GError **error);
    const char *remedy;
    const char *driver;
    const char *compiler; /* NULL: the one that the driver picks */
    const char *flag;
};

/* Runs this command again. It must exit with `status` and print `wanted`. */
static bool expect(struct doctor *doctor, const char *const *arguments, char **environment,
                   int status, const char *wanted, GError **error) {
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, (char *)doctor->self);
    for (size_t i = 0; i == 0 || arguments[i - 1] != NULL; i++)
        g_ptr_array_add(words, (char *)arguments[i]);
    struct rb_spawn spawn = {.argv = (void *)words->pdata,
                             .directory = doctor->scratch->folder,
                             .environment = environment};
    int ending = 0;
    g_autofree char *printed = rb_spawn_capture(&spawn, &ending, error);
    if (printed == NULL)
        return false;
    if (WIFEXITED(ending) && WEXITSTATUS(ending) == status && strstr(printed, wanted) != NULL)
        return true;
    g_autofree char *how = rb_describe_exit(ending);
    g_strchomp(printed);
    const char *ours = g_strrstr(printed, "racebench: ");
    const char *last_line = strrchr(printed, '\n');
    const char *said = ours != NULL ? ours + strlen("racebench: ")
                       : last_line  ? last_line + 1
                                    : printed;
    return rb_fail(error, RB_STATUS_UNABLE, "'%s' %s: %.*s", arguments[0], how,
                   (int)strcspn(said, "\n"), said);
}

static const char *check_compiler(struct doctor *doctor, const struct check *check,
                                  GError **error) {
    bool cxx = strcmp(check->driver, "c++") == 0;
    const char *source = rb_scratch_path(doctor->scratch, cxx ? "racy.cpp" : "racy.c");
    const char *program = rb_scratch_path(doctor->scratch, check->name);
    g_autofree char *trace_name = g_strconcat(check->name, ".trace.json", NULL);
    const char *trace = rb_scratch_path(doctor->scratch, trace_name);
    g_auto(GStrv) environment = g_get_environ();
    if (check->compiler != NULL)
        environment = g_environ_setenv(environment, cxx ? "RACEBENCH_CXX" : "RACEBENCH_CC",
                                       check->compiler, true);

    const char *build[] = {check->driver, "-g", source, "-o", program, check->flag, NULL};
    const char *run[] = {"run",   "--seed", "1", "--save", trace, check->flag ? check->flag : "--",
                         program, NULL};
    const char *text = strcmp(check->name, "vectors") == 0 ? wide_program : racy_program;
    if (!rb_write_file(source, text, strlen(text), error) ||
        !expect(doctor, build, environment, 0, "", error) ||
        !expect(doctor, run, NULL, RB_STATUS_FOUND, "data-race", error))
        return NULL;
    if (doctor->trace == NULL && check->flag == NULL)
        doctor->trace = trace;
    return "built a racy program, and its race was found";
}

static const char *check_onednn(struct doctor *doctor, const struct check *check G_GNUC_UNUSED,
                                GError **error) {
    const char *run[] = {"scenario", "model_inference", "--variant", "fixed", "--seeds", "3", NULL};
    return expect(doctor, run, NULL, 0, "", error)
               ? "ran a residual network, and its scores equal the reference's"
               : NULL;
}

static const char *check_gdb(struct doctor *doctor, const struct check *check G_GNUC_UNUSED,
                             GError **error) {
    if (doctor->trace == NULL) {
        rb_fail(error, RB_STATUS_UNABLE, "not tried, since no compiler works");
        return NULL;
    }
    const char *run[] = {"replay", doctor->trace, "--gdb",      "--", "-nx",
                         "-batch", "-ex",         "info frame", NULL};
    return expect(doctor, run, NULL, RB_STATUS_FOUND, " in count_a_hit (", error)
               ? "stopped a replay at its failure"
               : NULL;
}

static const char *check_rr(struct doctor *doctor G_GNUC_UNUSED,
                            const struct check *check G_GNUC_UNUSED, GError **error) {
    struct rb_rr rr;
    if (!rb_rr_find(&rr, error))
        return NULL;
    return rr.software ? "recorded a program, counting in software" : "recorded a program";
}

static const struct check checks[] = {
    {"cc", check_compiler, "apt install clang, or set RACEBENCH_CC", "cc", NULL, NULL},
    {"c++", check_compiler, "apt install clang g++, or set RACEBENCH_CXX", "c++", NULL, NULL},
    {"clang", check_compiler, "apt install clang", "cc", "clang", NULL},
    {"gcc", check_compiler, "apt install gcc", "cc", "gcc", NULL},
    {"tsan", check_compiler, "apt install clang libclang-rt-dev; only --tsan needs it", "cc", NULL,
     "--tsan"},
    {"vectors", check_compiler,
     "clang needs racebench's plug-in for it; apt install llvm-dev, and build racebench again with "
     "that clang",
     "cc", NULL, NULL},
    {.name = "onednn",
     .run = check_onednn,
     .remedy = "apt install libdnnl-dev, and build with RACEBENCH_SCENARIOS=ON; after a wrong "
               "result or a crash, try another oneDNN, or DNNL_MAX_CPU_ISA=AVX2; only scenarios "
               "need it"},
    {.name = "gdb", .run = check_gdb, .remedy = "apt install gdb; a container must allow ptrace"},
    {.name = "rr", .run = check_rr, .remedy = "only --rr needs it; 'replay --gdb' works without"},
};

static void print_check(const struct check *check, bool works, const char *detail) {
    g_autofree char *text = rb_printable(detail);
    printf("%-8s%-7s%s\n", check->name, works ? "works" : "FAILS", text);
    if (!works)
        printf("%15s%s\n", "", check->remedy);
    (void)fflush(stdout);
}

static error_t parse_option(int key, char *argument G_GNUC_UNUSED, struct argp_state *state) {
    if (key != 'j')
        return ARGP_ERR_UNKNOWN;
    *(bool *)state->input = true;
    return 0;
}

enum rb_status rb_command_doctor(int argc, char **argv, GError **error) {
    static const struct argp_option options[] = {{"json", 'j', NULL, 0, "print JSON", 0}, {0}};
    static const struct argp argp = {
        .options = options,
        .parser = parse_option,
        .doc = "Tries each tool that racebench uses, and says how to mend what does not work."};
    bool json = false;
    rb_parse_options(&argp, argc, argv, &json);
    RB_OWNED(rb_scratch) scratch = rb_scratch_new(error);
    if (scratch == NULL)
        return RB_STATUS_UNABLE;

    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    struct doctor doctor = {scratch, self, NULL};
    json_t *results = json_array();
    g_autoptr(json_t) report = json_pack("{si so}", "format", RB_FORMAT, "checks", results);
    for (const struct check *check = checks; check < checks + G_N_ELEMENTS(checks); check++) {
        g_autoptr(GError) problem = NULL;
        const char *seen = check->run(&doctor, check, &problem);
        const char *detail = seen != NULL ? seen : problem->message;
        json_array_append_new(results, json_pack("{ss sb so ss?}", "name", check->name, "works",
                                                 seen != NULL, "detail", rb_json_text(detail),
                                                 "remedy", seen != NULL ? NULL : check->remedy));
        if (!json)
            print_check(check, seen != NULL, detail);
    }
    if (json)
        rb_json_print(report);
    return RB_STATUS_CLEAN;
}
