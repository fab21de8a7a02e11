/* Holds racebench to every program in tests/programs. A program's opening comment has the lines
 *
 *   // expect: KIND...   what it must show; with none it is simply correct
 *   // allow: KIND...    what else it may show
 *   // flags: FLAG...    for the compiler
 *   // options: WORD...  for 'racebench run'
 *   // suppress: RULE    likewise
 *   // needs: WORD...    what rb_test_needs knows, if not every machine and compiler has it
 *   // seeds: N          if the usual number is too few, or too slow
 *   // forks: WORD...    from the reason, if restore isolation cannot run it
 *
 * and it is correct when built with -DFIXED. The lines that end in "// cause" are for
 * tools/bench/slow/causes.sh. */
#include "tests/support/support.h"

#include <criterion/parameterized.h>
#include <glob.h>

struct subject {
    char name[256];
};

TestSuite(verdicts, .init = rb_test_enter, .fini = rb_test_leave);

static char **header(const char *source, const char *field) {
    const char *line = strstr(source, rb_test_format("// %s:", field));
    g_autofree char *text = line ? g_strndup(line, strcspn(line, "\n")) : g_strdup(":");
    return g_strsplit(g_strstrip(strchr(text, ':') + 1), " ", -1);
}

static const char *build(const char *path, const char *source, const char *variant) {
    g_auto(GStrv) flags = header(source, "flags");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, path, "-O1", variant, NULL);
    g_strv_builder_addv(builder, (const char **)flags);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return rb_test_build((const char *const *)words);
}

static void check_isolation(const json_t *report, const char *source) {
    g_auto(GStrv) words = header(source, "forks");
    g_autofree char *reason = g_strjoinv(" ", words);
    const char *warnings = rb_test_warnings(report);
    if (*reason)
        rb_test_contains(warnings, reason);
    cr_assert_eq(rb_test_number(report, "restored") < rb_test_number(report, "schedules"),
                 *reason != '\0', "%.80s: %s", source, warnings);
}

/* A command that has the program's options and rules. */
static GStrvBuilder *command_for(const char *source, const char *seeds) {
    g_auto(GStrv) options = header(source, "options");
    g_auto(GStrv) rule = header(source, "suppress");
    GStrvBuilder *builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, rb_test_command(), "run", "--json", "--jobs", "1", "--seeds",
                            seeds, NULL);
    g_strv_builder_addv(builder, (const char **)options);
    if (rule[0])
        g_strv_builder_add_many(builder, "--suppressions", rb_test_write("rules", rule[0]), NULL);
    return builder;
}

static const json_t *report_of(GStrvBuilder *builder, const char *program, int status) {
    g_strv_builder_add(builder, program);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return rb_test_parse(rb_test_expect(status, rb_test_start((const char *const *)words))->out);
}

/* One block, so that a loop is proved endless once. */
static const json_t *explore(int status, const char *program, const char *source) {
    g_auto(GStrv) seeds = header(source, "seeds");
    const char *count = seeds[0] ? seeds[0] : strstr(source, "// forks:") ? "150" : "1000";
    g_autoptr(GStrvBuilder) builder = command_for(source, count);
    if (!strstr(source, "--scheduler exhaustive"))
        g_strv_builder_add_many(builder, "--block", count, NULL);
    const json_t *report = report_of(builder, program, status);
    check_isolation(report, source);
    return report;
}

static void check_findings(const json_t *report, const char *path, const char *source) {
    g_auto(GStrv) expected = header(source, "expect");
    g_auto(GStrv) allowed = header(source, "allow");
    for (size_t i = 0; i < rb_test_length(report, "findings"); i++) {
        const char *kind = rb_test_text(report, rb_test_format("findings.%zu.kind", i));
        cr_assert(g_strv_contains((const char *const *)expected, kind) ||
                      g_strv_contains((const char *const *)allowed, kind),
                  "%s: a false report of %s", path, kind);
    }
    for (char **kind = expected; *kind; kind++) {
        const json_t *finding = rb_test_finding(report, *kind);
        cr_assert_not_null(finding, "%s: no %s", path, *kind);
        const json_t *replay =
            REPORT(1, "replay", "--carrier", "baton", rb_test_text(finding, "trace"));
        cr_assert_not_null(rb_test_finding(replay, *kind), "%s: %s did not replay", path, *kind);
    }
}

/* Findings count towards the digest also when they are ignored, which saves confirming them. */
static const char *digest(const char *program, const char *source, const char *carrier,
                          const char *isolation) {
    g_autoptr(GStrvBuilder) builder = command_for(source, "24");
    g_strv_builder_add_many(builder, "--seeds", "24", "--carrier", carrier, "--isolation",
                            isolation, NULL);
    for (const char *const *kind =
             WORDS("data-race", "wrong-result", "assertion", "crash", "deadlock", "livelock",
                   "use-after-free", "double-free", "heap-overflow", "misuse", "exit-status");
         *kind; kind++)
        g_strv_builder_add_many(builder, "--ignore", *kind, NULL);
    return rb_test_text(report_of(builder, program, 0), "digest");
}

static void free_subjects(struct criterion_test_params *parameters) {
    cr_free(parameters->params);
}

ParameterizedTestParameters(verdicts, every_program_gets_its_verdict) {
    glob_t paths;
    if (glob(RB_PROGRAMS "/*/*.c*", 0, NULL, &paths) != 0)
        abort();
    size_t count = paths.gl_pathc;
    struct subject *subjects = cr_calloc(count, sizeof *subjects);
    for (size_t i = 0; i < count; i++)
        g_strlcpy(subjects[i].name, paths.gl_pathv[i] + strlen(RB_PROGRAMS "/"),
                  sizeof subjects->name);
    globfree(&paths);
    return cr_make_param_array(struct subject, subjects, count, free_subjects);
}

ParameterizedTest(struct subject *subject, verdicts, every_program_gets_its_verdict) {
    const char *name = subject->name;
    const char *path = rb_test_format(RB_PROGRAMS "/%s", name);
    const char *source = rb_test_read(path);
    g_auto(GStrv) expected = header(source, "expect");
    g_auto(GStrv) needs = header(source, "needs");
    for (char **need = needs; *need; need++)
        rb_test_needs(*need, name);

    const char *program = build(path, source, "-UFIXED");
    check_findings(explore(expected[0] ? 1 : 0, program, source), name, source);
    const char *restored = digest(program, source, "fiber", "restore");
    cr_assert_str_eq(digest(program, source, "fiber", "fork"), restored, "%s: fork differs", name);
    cr_assert_str_eq(digest(program, source, "baton", "fork"), restored, "%s: baton differs", name);
    if (expected[0])
        explore(0, build(path, source, "-DFIXED"), source);
}
