#include "tests/replay/failure.h"

static const char *trace_in(const json_t *report, const char *kind) {
    const json_t *finding = rb_test_finding(report, kind);
    cr_assert_not_null(finding, "no %s was found", kind);
    return rb_test_text(finding, "trace");
}

static const char *other_than(const char *kind) {
    return strcmp(kind, "data-race") == 0 ? "--ignore=exit-status" : "--ignore=data-race";
}

const char *trace_of_program(const char *program, const char *kind) {
    return trace_in(REPORT(1, "run", "--jobs=1", "--seeds=500", other_than(kind), program), kind);
}

const char *trace_of_scenario(const char *scenario, const char *variant, const char *kind) {
#ifndef RB_TEST_SCENARIOS
    puts("SKIPPED: this build has no scenarios");
    cr_skip_test();
#endif
    return trace_in(REPORT(1, "scenario", scenario, "--variant", variant, "--jobs=1", "--fail-fast",
                           other_than(kind)),
                    kind);
}

const char *trace_of_world(const char *mode, const char *option, const char *kind) {
    const char *program = BUILD(WORLD_SOURCE, "-O1", "-D_GNU_SOURCE");
    return trace_in(REPORT(1, "run", "--jobs=1", "--seeds=100", option, program, mode), kind);
}

const char *build_case(const char *name, const char *flag) {
    return BUILD(rb_test_format("tests/programs/%s", name), "-O1",
                 g_str_has_suffix(name, ".c") ? "-std=gnu11" : "-std=c++20", flag);
}

const char *place_of(const char *path, const char *text) {
    const char *source = rb_test_read(rb_test_source(path));
    const char *found = strstr(source, text);
    cr_assert_not_null(found, "%s does not hold '%s'", path, text);
    unsigned line = 1;
    for (; source < found; source++)
        line += *source == '\n';
    return rb_test_format("%s:%u", strrchr(path, '/') + 1, line);
}
