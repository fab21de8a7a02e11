/* What 'racebench model' does on the plain runtime. It prints one JSON object a line.
 *
 *   native load FILE [NAME=SIZE...]    {"is_fault", "text"} for all that the loader has to say
 *   native check FOLDER...             {"status", "message"} for each folder
 */
#include "tools/model/compare.h"
#include "tools/model/dimensions.h"

#include <glib.h>
#include <jansson.h>
#include <stdio.h>

static void print(const char *key, json_t *value, const char *text_key, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_t *json = json_pack("{so ss}", key, value, text_key, valid);
    json_dumpf(json, stdout, 0);
    json_decref(json);
    putchar('\n');
    (void)fflush(stdout);
}

/* ---- Loading ---- */

static void print_remark(void *context, bool is_fault, const char *text) {
    (void)context;
    print("is_fault", json_boolean(is_fault), "text", text);
}

static void load(struct rt_runtime *runtime, const char *path, char **dimensions, size_t count) {
    struct rt_model_options options = rb_options_with_dimensions(dimensions, count);
    options.report = print_remark;
    struct rt_error error;
    rt_model_destroy(rt_model_load(runtime, path, &options, &error));
    free((void *)options.dimensions);
}

/* ---- Checking ---- */

enum status { PASSED, WRONG, UNSUPPORTED };

static void add_fault(void *message, bool is_fault, const char *text) {
    if (is_fault)
        g_string_append_printf(message, "%s%s", ((GString *)message)->len > 0 ? "; " : "", text);
}

static void free_data(void *tensor) {
    free(((struct rt_host_tensor *)tensor)->data);
}

/* Reads KIND_0.pb and those after it. */
static GArray *load_tensors(const char *set, const char *kind, GString *message) {
    GArray *tensors = g_array_sized_new(false, false, sizeof(struct rt_host_tensor), 1);
    g_array_set_clear_func(tensors, free_data);
    for (;;) {
        g_autofree char *name = g_strdup_printf("%s_%u.pb", kind, tensors->len);
        g_autofree char *path = g_build_filename(set, name, NULL);
        struct rt_host_tensor tensor;
        struct rt_error error;
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return tensors;
        if (!rt_host_tensor_load(path, &tensor, &error)) {
            rt_blame(&error, name);
            add_fault(message, true, error.message);
            return tensors;
        }
        g_array_append_val(tensors, tensor);
    }
}

static bool gives(struct rt_runtime *runtime, const struct rt_model *model,
                  const struct rt_host_tensor given[], const struct rt_host_tensor expected[],
                  struct rt_error *error) {
    size_t count = model->input_count + model->output_count;
    g_autofree struct rt_array **inputs = g_new0(struct rt_array *, count);
    struct rt_array **outputs = inputs + model->input_count;
    bool is_right = true;
    for (size_t i = 0; i < model->input_count && is_right; i++)
        is_right =
            (inputs[i] = rt_port_array(runtime, &model->inputs[i],
                                       given[model->inputs[i].position].data, error)) != NULL;
    is_right = is_right && rt_cached_graph_call(model->graph, (const struct rt_array **)inputs,
                                                model->input_count, outputs, error);
    for (size_t i = 0; i < model->output_count && is_right; i++)
        is_right = rb_output_matches(&model->outputs[i], outputs[i], &expected[i], error);
    for (size_t i = 0; i < count; i++)
        rt_array_release(inputs[i]);
    return is_right;
}

static enum status check_set(struct rt_runtime *runtime, const char *path, const char *set,
                             GString *message) {
    g_autoptr(GString) of_tensors = g_string_new(NULL);
    g_autoptr(GArray) inputs = load_tensors(set, "input", of_tensors);
    struct rt_model_options options = {.examples =
                                           of_tensors->len == 0 ? (void *)inputs->data : NULL,
                                       .example_count = inputs->len,
                                       .report = add_fault,
                                       .context = message};
    g_autoptr(GArray) outputs = load_tensors(set, "output", of_tensors);
    struct rt_error error;
    struct rt_model *model = rt_model_load(runtime, path, &options, &error);
    enum status status = UNSUPPORTED;
    if (model && of_tensors->len > 0)
        add_fault(message, true, of_tensors->str);
    else if (model && outputs->len != model->output_count)
        g_string_printf(message, "it has %zu outputs, and %s has %u", model->output_count, set,
                        outputs->len);
    else if (model)
        status = gives(runtime, model, (void *)inputs->data, (void *)outputs->data, &error) ? PASSED
                                                                                            : WRONG;
    if (status == WRONG)
        add_fault(message, true, error.message);
    rt_model_destroy(model);
    return status;
}

static void check(struct rt_runtime *runtime, const char *folder) {
    static const char *const names[] = {"passed", "wrong", "unsupported"};
    g_autofree char *path = g_build_filename(folder, "model.onnx", NULL);
    g_autoptr(GString) message = g_string_new(NULL);
    enum status status = PASSED;
    for (unsigned number = 0; status == PASSED; number++) {
        g_autofree char *set = g_strdup_printf("%s/test_data_set_%u", folder, number);
        if (g_file_test(set, G_FILE_TEST_IS_DIR)) {
            status = check_set(runtime, path, set, message);
        } else if (number == 0) {
            g_string_assign(message, "it has no folder test_data_set_0");
            status = UNSUPPORTED;
        } else {
            break;
        }
    }
    print("status", json_string(names[status]), "message", message->str);
}

int main(int argc, char **argv) {
    struct rt_runtime *runtime = rt_runtime_create(RT_NAIVE);
    if (argc > 2 && strcmp(argv[1], "load") == 0)
        load(runtime, argv[2], argv + 3, (size_t)argc - 3);
    else
        for (int i = 2; i < argc; i++)
            check(runtime, argv[i]);
    rt_runtime_destroy(runtime);
    return EXIT_SUCCESS;
}
