#include "tests/runtime/onnx/support.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

struct rt_model *model;
char remarks[4096];

static char *folder;

void start_models(void) {
    start_runtime();
    folder = g_dir_make_tmp("models-XXXXXX", NULL);
    cr_assert(folder && chdir(folder) == 0);
}

void stop_models(void) {
    rt_model_destroy(model);
    stop_runtime();
    g_autoptr(GDir) files = g_dir_open(".", 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(files));)
        unlink(name);
    rmdir(folder);
}

static void add_remark(void *context, bool is_fault, const char *text) {
    (void)context;
    size_t length = strlen(remarks);
    snprintf(remarks + length, sizeof remarks - length, "%s%s\n", is_fault ? "" : "note: ", text);
}

bool load(const struct rt_model_options *options) {
    struct rt_model_options reporting = options ? *options : (struct rt_model_options){0};
    reporting.report = add_remark;
    *remarks = '\0';
    rt_model_destroy(model);
    return (model = rt_model_load(runtime, MODEL_FILE, &reporting, &error)) != NULL;
}

struct rt_array *run(const char *output, struct values input) {
    onnx_save(MODEL_FILE, OPSET, output);
    must(load(NULL));
    g_autofree struct rt_array **outputs = g_new(struct rt_array *, model->output_count);
    must(rt_cached_graph_call(model->graph, RT_INPUTS(upload(input)), outputs, &error));
    for (size_t i = 0; i < model->output_count; i++)
        owned(outputs[i]);
    return outputs[model->output_count - 1];
}

const char *constant(struct values values) {
    return onnx_floats(values.shape, values.at);
}
