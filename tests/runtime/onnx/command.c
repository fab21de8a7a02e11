/* 'racebench model', as its users see it. */
#include "tests/runtime/onnx/builder.h"
#include "tests/support/support.h"

#include <math.h>
#include <sys/stat.h>

TestSuite(model, .init = rb_test_enter, .fini = rb_test_leave);

/* At most 128. */
static const char *weights(struct rt_shape shape) {
    double values[128];
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        values[i] = sin((double)i) / 2;
    return onnx_floats(shape, values);
}

/* Both heads need plain data of a convolution's blocked output. */
static const char *branching_network(void) {
    const char *stem =
        NODE("Conv", onnx_input("image", RT_SHAPE(BATCH, 8, 2, 2)), weights(RT_SHAPE(8, 8, 1, 1)));
    const char *left = NODE("Gemm", NODE("Flatten", stem), weights(RT_SHAPE(32, 4)));
    const char *right = NODE("Flatten", NODE("ReduceMax axes=1,", stem));
    return onnx_save("branching.onnx", 17, NODE("Sub", left, right));
}

static const char *encoder_layer(void) {
    const char *x = onnx_input("tokens", RT_SHAPE(BATCH, 3, 4)), *heads[3];
    for (int i = 0; i < 3; i++)
        heads[i] = NODE("Add", NODE("MatMul", x, weights(RT_SHAPE(4, 4))), NUMBER(i));
    const char *scores = NODE("MatMul", heads[0], NODE("Transpose perm=0,2,1", heads[1]));
    const char *mixed =
        NODE("MatMul", NODE("Softmax", NODE("Tanh", NODE("Div", scores, NUMBER(2)))), heads[2]);
    return onnx_save("encoder.onnx", 17,
                     NODE("LayerNormalization", NODE("Add", mixed, x), weights(RT_SHAPE(4))));
}

Test(model, networks_are_clean_on_the_runtime_as_it_is) {
    const char *files[] = {branching_network(), encoder_layer()};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const json_t *report =
            REPORT(0, "model", "--seeds", "40", "--clients", "3", "--dim", "batch=2", files[i]);
        cr_expect_eq(rb_test_number(report, "schedules"), 40);
        cr_expect_str_empty(rb_test_warnings(report));
        cr_expect_null(rb_test_assumption(report, "outside"));
    }
}

Test(model, a_variant_races_under_a_branching_network_by_its_names_and_replays) {
    const json_t *report =
        REPORT(1, "model", "--seeds", "40", "--variant", "ndarray_layout/bug", branching_network());
    const json_t *race = rb_test_finding(report, "data-race");
    cr_assert_not_null(race);
    const char *text = RACEBENCH(1, "replay", rb_test_text(race, "trace"))->out;
    rb_test_contains(text, "ndarray_layout/bug.c");
    rb_test_contains(text, "working on node n2 (Flatten)");
    rb_test_contains(text, "working on node n4 (ReduceMax)");
    rb_test_contains(RACEBENCH(1, "model", "--seeds", "40", "--all", "--variant",
                               "ndarray_layout/bug", "branching.onnx")
                         ->out,
                     " t1");
}

Test(model, the_workers_poll_for_a_variant_of_polling) {
    const char *file = onnx_save("relu.onnx", 17, NODE("Relu", onnx_input("x", RT_SHAPE(2))));
    const json_t *report = REPORT(1, "model", "--fail-fast", "--clients", "1", "--workers", "1",
                                  "--variant", "engine_wakeup/bug", file);
    cr_expect_not_null(rb_test_finding(report, "deadlock"));
}

Test(model, every_fault_of_a_file_is_printed_and_nothing_runs) {
    const char *file =
        onnx_save("odd.onnx", 17, NODE("Det\033[2J", NODE("Einsum", onnx_input("x", RT_SHAPE(2)))));
    const struct rb_test_process *process = RACEBENCH(2, "model", file);
    cr_expect_str_eq(process->err,
                     "racebench: odd.onnx: node n1 (Einsum): the operator is not supported\n"
                     "racebench: odd.onnx: node n2 (Det\\x1b[2J): the operator is not supported\n"
                     "racebench: odd.onnx cannot be loaded, for those 2 reasons\n");
    cr_expect_str_empty(process->out);
    cr_expect_str_eq(RACEBENCH(2, "model", rb_test_write("notes.txt", "a model\n"))->err,
                     "racebench: notes.txt: it is not an ONNX model, or it is cut short\n");
}

Test(model, wrong_usage_says_the_way_out) {
    rb_test_contains(RACEBENCH(2, "model", "--variant", "bug", "a.onnx")->err,
                     "ndarray_layout/bug");
    rb_test_contains(RACEBENCH(2, "model", "--dim", "batch", "a.onnx")->err, "NAME=SIZE");
    rb_test_contains(RACEBENCH(2, "model", "a.onnx", "b.onnx")->err, "--check");
    rb_test_contains(RACEBENCH(2, "model", "--check", "--seeds", "5", "folder")->err, "--json");
}

/* Its model gets -1 and 2. */
static const char *test_folder(const char *name, const char *operator, double first_output) {
    cr_assert_eq(g_mkdir_with_parents(rb_test_format("%s/test_data_set_0", name), 0755), 0);
    onnx_save(rb_test_format("%s/model.onnx", name), 17,
              NODE(operator, onnx_input("x", RT_SHAPE(2))));
    onnx_save_floats(rb_test_format("%s/test_data_set_0/input_0.pb", name), RT_SHAPE(2),
                     (double[]){-1, 2});
    onnx_save_floats(rb_test_format("%s/test_data_set_0/output_0.pb", name), RT_SHAPE(2),
                     (double[]){first_output, 2});
    return name;
}

Test(model, check_tells_passed_from_wrong_from_unsupported) {
    cr_expect_str_eq(RACEBENCH(0, "model", "--check", test_folder("right", "Abs", 1))->out,
                     "1 passed, 0 wrong, 0 unsupported\n");
    RACEBENCH(2, "model", "--check", "right", test_folder("odd", "Det", 1), "missing");
    const json_t *report =
        REPORT(1, "model", "--check", "right", "odd", test_folder("off", "Abs", 1.01));
    cr_expect_str_eq(rb_test_text(report, "models.0.status"), "passed");
    cr_expect_str_eq(rb_test_text(report, "models.1.status"), "unsupported");
    cr_expect_str_eq(rb_test_text(report, "models.2.status"), "wrong");
    cr_expect_str_eq(rb_test_text(report, "models.2.path"), "off");
    cr_expect_str_eq(rb_test_text(report, "models.2.message"),
                     "output t1: 1 of 2 values differ; value 0 is 1, not 1.01");
}

Test(model, most_of_onnxs_own_tests_pass_and_none_is_wrong) {
    if (!g_file_test(ONNX_TEST_DATA "/node", G_FILE_TEST_IS_DIR))
        cr_assert_fail("ONNX's test data is missing; on Debian it is libonnx-testdata");
    const char *script =
        "cd \"$1\" && exec \"$0\" model --check node/* pytorch-converted/* pytorch-operator/*";
    const char *text =
        rb_test_finish(rb_test_start(WORDS("sh", "-c", script, rb_test_command(), ONNX_TEST_DATA)))
            ->out;
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    guint count = g_strv_length(lines);
    cr_assert_geq(count, 2);
    for (char **line = lines; *line; line++)
        cr_expect_not(g_str_has_prefix(*line, "wrong"), "%s", *line);
    cr_expect_geq(strtol(lines[count - 2], NULL, 10), 500, "%s", lines[count - 2]);
}
