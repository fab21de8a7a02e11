#include "replay/trace/trace.h"
#include "tests/support/support.h"

#include <string.h>

TestSuite(formats, .init = rb_test_enter, .fini = rb_test_leave);

static const char *schema_path(const char *name) {
    return rb_test_source(rb_test_format("docs/schemas/%s.schema.json", name));
}

static void validate(int status, const char *name, const char *const *files) {
    const char *argv[32] = {"/usr/bin/jsonschema", schema_path(name)};
    for (size_t i = 0; files[i] != NULL; i++) {
        argv[2 + 2 * i] = "--instance";
        argv[3 + 2 * i] = files[i];
    }
    rb_test_expect(status, rb_test_start(argv));
}

Test(formats, reports_and_traces_fit_their_schemas) {
    rb_test_write("shard",
                  RACEBENCH(1, "run", "--json", "--shard=1/2", SUBJECT, "races", "\xff")->out);
    const char *trace = rb_test_text(rb_test_parse(rb_test_read("shard")), "findings.0.trace");
    rb_test_write("replay", RACEBENCH(1, "replay", "--json", trace)->out);
    rb_test_write(
        "threads",
        RACEBENCH(1, "run", "--json", "--scheduler=threads", "--seeds=2", SUBJECT, "echo")->out);
    rb_test_write("exhaustive", RACEBENCH(0, "run", "--json", "--scheduler=exhaustive",
                                          "--ignore=data-race", SUBJECT, "races")
                                    ->out);
    rb_test_write("variants",
                  rb_test_format("{\"format\": 1, \"variants\": [%s]}", rb_test_read("replay")));
    RACEBENCH(0, "run", "--seed=3", "--save=pass", SUBJECT, "clean");
    rb_test_write("world", RACEBENCH(0, "run", "--json", "--seed=3", "--save=private", "--private",
                                     "--stdin=shard", "--faults=alloc", SUBJECT, "clean")
                               ->out);
    rb_test_write(
        "suite", RACEBENCH(1, "test", "--json", "--shard=1/1", "--seeds=3", SUBJECT, "races")->out);
    validate(0, "report",
             WORDS("shard", "replay", "threads", "exhaustive", "variants", "world", "suite",
                   rb_test_source("tests/tools/formats/1.report.json")));
    validate(0, "trace",
             WORDS(trace, "pass", "private", rb_test_source("tests/tools/formats/1.trace.json")));
    validate(1, "report", WORDS(trace));
    validate(1, "trace", WORDS("shard"));
}

/* Each schema stands alone, so that any validator takes it. */
Test(formats, the_schemas_agree_on_what_they_share) {
    const json_t *report = rb_test_at(rb_test_parse(rb_test_read(schema_path("report"))), "$defs");
    const json_t *trace = rb_test_at(rb_test_parse(rb_test_read(schema_path("trace"))), "$defs");
    const char *name = NULL;
    json_t *definition = NULL;
    json_object_foreach((json_t *)trace, name, definition) {
        cr_assert(json_equal(definition, json_object_get(report, name)), "%s differs", name);
    }
}

Test(formats, a_stored_trace_of_format_1_is_read) {
    RB_OWNED(rb_trace)
    trace = rb_trace_load(rb_test_source("tests/tools/formats/1.trace.json"), NULL);
    cr_assert_not_null(trace);
    cr_assert_str_eq(trace->program->argv[1], "races");
    cr_assert_eq(trace->finding->kind, RB_DATA_RACE);
    cr_assert_str_eq(trace->finding->variable, "apples");
    cr_assert_eq(rb_plan_events(trace->plan), 40);
    cr_assert_eq(rb_trace_config(trace).rules, RB_RULES_THREADS);
}

Test(formats, a_stored_report_of_format_1_merges) {
    const char *path = rb_test_source("tests/tools/formats/1.report.json");
    const json_t *stored = rb_test_parse(rb_test_read(path));
    const json_t *merged = REPORT(1, "merge", path);
    cr_assert_str_eq(rb_test_text(merged, "digest"), rb_test_text(stored, "digest"));
    cr_assert_eq(rb_test_number(merged, "findings.0.count"), 10);
}

static const char *xpath(const char *expression) {
    return g_strchomp((char *)rb_test_expect(
                          0, rb_test_start(WORDS("xmllint", "--xpath", expression, "junit.xml")))
                          ->out);
}

Test(formats, junit_is_valid_whatever_the_program_printed) {
    char bytes[256] = "";
    for (int i = 1; i < 256; i++)
        bytes[i - 1] = (char)i;
    const char *text = RACEBENCH(1, "run", "--seeds=2", "--junit=junit.xml", SUBJECT, "echo", bytes,
                                 "]]></failure>&\xef\xbf\xbf")
                           ->out;
    cr_assert_null(strchr(text, '\033'));
    cr_assert_str_eq(xpath("string(/testsuites/testsuite/@failures)"), "1");
    rb_test_contains(xpath("string(//failure)"), "]]></failure>&");
}

Test(formats, junit_tells_a_pass_from_a_run_that_tested_nothing) {
    RACEBENCH(0, "run", "--seeds=2", "--junit=junit.xml", SUBJECT, "clean");
    cr_assert_str_eq(xpath("concat(count(//testcase), count(//failure), count(//error))"), "100");
    RACEBENCH(3, "run", "--seeds=2", "--junit=junit.xml", SUBJECT);
    cr_assert_str_eq(xpath("concat(count(//testcase), count(//failure), count(//error))"), "101");
}
