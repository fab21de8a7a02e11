/* Dimensions, external data, and what the loader says of files that it cannot take. */
#include "tests/runtime/onnx/support.h"

#include <glib.h>
#include <unistd.h>

MODEL_SUITE(loading);

static void expect_refusal(const char *output, const char *expected) {
    onnx_save(MODEL_FILE, OPSET, output);
    cr_expect_not(load(NULL));
    cr_expect_str_eq(remarks, expected);
}

static void save_small_model(void) {
    const char *x = onnx_input("x", RT_SHAPE(BATCH, 4));
    onnx_save(
        MODEL_FILE, OPSET,
        NODE("Softmax axis=1", NODE("MatMul", x, constant(draw_values(RT_SHAPE(4, 3), -1, 1)))));
}

Test(loading, a_symbolic_dimension_is_given_or_said_to_be_1) {
    save_small_model();
    must(
        load(&(struct rt_model_options){&(struct rt_dimension){"batch", 5}, .dimension_count = 1}));
    cr_expect_str_eq(RT_SHAPE_TEXT(&model->outputs->shape), "5x3");
    cr_expect_str_empty(remarks);

    must(load(NULL));
    cr_expect_str_eq(RT_SHAPE_TEXT(&model->outputs->shape), "1x3");
    cr_expect_str_eq(remarks,
                     "note: input x of node n1 (MatMul): its dimension batch is taken to be 1\n");

    must_fail(
        load(&(struct rt_model_options){&(struct rt_dimension){"bach", 5}, .dimension_count = 1}),
        "no input has a dimension named bach");
}

Test(loading, all_that_is_unsupported_is_named_at_once) {
    const char *x = NODE("Einsum", onnx_input("x", RT_SHAPE(2)));
    x = NODE("Relu slope=1", NODE("Relu", x));
    x = NODE("Cast to=10", x);
    x = NODE("Add", x, NUMBER(1));
    onnx_last_constant()->data_type = ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE;
    expect_refusal(NODE("Det", x),
                   "initializer c1 of node n5 (Add): the type DOUBLE is not supported\n"
                   "node n1 (Einsum): the operator is not supported\n"
                   "node n3 (Relu): the attribute slope is not supported\n"
                   "node n4 (Cast): the type FLOAT16 is not supported\n"
                   "node n6 (Det): the operator is not supported\n");
}

Test(loading, a_mistake_in_the_graph_names_its_node) {
    expect_refusal(NODE("Relu", "ghost"),
                   "node n1 (Relu): nothing before it makes its input ghost\n");
    expect_refusal(NODE("Reshape", onnx_input("x", RT_SHAPE(2, 3)), INTEGERS(4)),
                   "node n1 (Reshape): shape 2x3 cannot become 4\n");
    expect_refusal(NODE("Div", INTEGERS(1), INTEGERS(0)),
                   "node n1 (Div): map: an integer is divided by 0\n");
}

Test(loading, a_size_past_a_limit_is_refused_before_any_memory_is_taken) {
    expect_refusal(
        NODE("ConstantOfShape", INTEGERS(1 << 20, 1 << 20)),
        "node n1 (ConstantOfShape): a tensor has more than the limit of 2147483647 elements\n");
    expect_refusal(NODE("Expand", INTEGERS(1), INTEGERS(INT32_MAX)),
                   "node n1 (Expand): the constants that the model computes take more than the "
                   "limit of 8 GiB\n");
    cr_assert_eq(truncate(MODEL_FILE, 3L << 30), 0);
    must_fail(load(NULL), "it has 3221225472 bytes, and the limit is 2147483647");
}

Test(loading, a_file_that_is_cut_anywhere_gets_one_line) {
    save_small_model();
    g_autofree char *bytes = NULL;
    size_t size = 0;
    cr_assert(g_file_get_contents(MODEL_FILE, &bytes, &size, NULL));
    while (size-- > 0) {
        cr_assert_eq(truncate(MODEL_FILE, (off_t)size), 0);
        cr_assert_not(load(NULL), "%zu bytes", size);
        cr_assert(g_str_has_suffix(remarks, "cut short\n") && strchr(remarks, '\n')[1] == '\0',
                  "%s", remarks);
    }
}

Test(loading, a_foreign_or_missing_file_gets_one_line) {
    must_fail(load(NULL), "cannot read it: No such file or directory");
    cr_assert(g_file_set_contents(MODEL_FILE, "version 1\nsize 102400\n", -1, NULL));
    must_fail(load(NULL), "it is not an ONNX model, or it is cut short");
}

static const char *external_constant(const char *location) {
    static Onnx__StringStringEntryProto entries[2], *list[] = {&entries[0], &entries[1]};
    for (int i = 0; i < 2; i++) {
        onnx__string_string_entry_proto__init(&entries[i]);
        entries[i].key = (char *)(i == 0 ? "location" : "offset");
        entries[i].value = (char *)(i == 0 ? location : "4");
    }
    const char *name = constant(zeros(RT_SHAPE(2)));
    Onnx__TensorProto *tensor = onnx_last_constant();
    tensor->n_float_data = 0;
    tensor->has_data_location = true;
    tensor->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    tensor->external_data = list;
    tensor->n_external_data = RT_COUNT(list);
    return name;
}

Test(loading, weights_may_lie_in_a_file_beside_the_model_and_nowhere_else) {
    const float weights[] = {9, 5, 7};
    cr_assert(g_file_set_contents("weights", (const char *)weights, sizeof weights, NULL));
    expect_values(run(NODE("Add", onnx_input("x", RT_SHAPE(2)), external_constant("weights")),
                      zeros(RT_SHAPE(2))),
                  (struct values){RT_SHAPE(2), (double[]){5, 7}}, 0);
    expect_refusal(
        external_constant("../weights"),
        "initializer c1: its data must lie in the model's folder, and not at '../weights'\n");
    cr_assert_eq(truncate("weights", sizeof weights - 1), 0);
    expect_refusal(external_constant("weights"), "initializer c1: weights: it is cut short\n");
}

Test(loading, a_failure_in_a_call_names_the_node) {
    const char *indices = NODE("Cast to=7", onnx_input("x", RT_SHAPE(1)));
    struct rt_array *picked = run(NODE("Gather", constant(zeros(RT_SHAPE(3))), indices),
                                  (struct values){RT_SHAPE(1), (double[]){3}});
    float value = 0;
    must_fail(rt_array_read(picked, &value, sizeof value, &error),
              "node n2 (Gather): gather: index 3 is outside an axis of 3");
}
