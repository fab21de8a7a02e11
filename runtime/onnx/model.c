/* From an import's values to a cached graph. */
#include "runtime/onnx/import.h"

#include <stdlib.h>

struct rt_array *rt_port_array(struct rt_runtime *runtime, const struct rt_port *port,
                               const void *values, struct rt_error *error) {
    struct rt_tensor tensor = {rt_stored_shape(port->shape), port->dtype, RT_PLAIN};
    return rt_array_create(runtime, port->name, &tensor, values, error);
}

static struct rt_port port_of(struct rt_runtime *runtime, const struct rt_value *value,
                              const char *name) {
    return (struct rt_port){rt_runtime_keep(runtime, name ?: ""), value->shape,
                            .dtype = value->dtype};
}

static void mark_needed(struct rt_import *im) {
    for (size_t i = 0; i < im->output_count; i++)
        im->ports[im->input_count + i]->is_needed = true;
    for (size_t i = im->value_count; i-- > 0;)
        for (size_t k = 0; im->values[i]->is_needed && k < im->values[i]->input_count; k++)
            im->values[i]->inputs[k]->is_needed = true;
}

static bool add_constant(struct rt_graph *graph, struct rt_runtime *runtime, struct rt_value *value,
                         struct rt_error *error) {
    struct rt_port port = port_of(runtime, value, value->name ?: "a computed constant");
    struct rt_array *array = rt_port_array(runtime, &port, value->data, error);
    if (array)
        value->node = rt_graph_constant(graph, array);
    rt_array_release(array);
    return array != NULL;
}

static void add_operator(struct rt_graph *graph, struct rt_runtime *runtime,
                         struct rt_value *value) {
    struct rt_op op = value->op;
    op.name = rt_runtime_keep(runtime, value->node_name);
    op.output_name = value->name ? rt_runtime_keep(runtime, value->name) : NULL;
    rt_node inputs[RT_MAX_INPUTS];
    for (size_t k = 0; k < value->input_count; k++)
        inputs[k] = value->inputs[k]->node;
    value->node = rt_graph_add(graph, op, inputs, value->input_count);
}

static struct rt_cached_graph *compile(struct rt_import *im, struct rt_runtime *runtime,
                                       struct rt_error *error) {
    struct rt_graph graph = {0};
    for (size_t i = 0; i < im->input_count; i++)
        if (!im->ports[i]->data)
            im->ports[i]->node = rt_graph_input(&graph);
    mark_needed(im);
    bool built = true;
    for (size_t i = 0; i < im->value_count && built; i++) {
        struct rt_value *value = im->values[i];
        if (value->is_needed && value->data)
            built = add_constant(&graph, runtime, value, error);
        else if (value->is_needed && value->op.type)
            add_operator(&graph, runtime, value);
    }
    for (size_t i = 0; i < im->output_count && built; i++)
        rt_graph_output(&graph, im->ports[im->input_count + i]->node);
    struct rt_cached_graph *cached = built ? rt_cached_graph_create(runtime, &graph, error) : NULL;
    rt_graph_clear(&graph);
    return cached;
}

static struct rt_model *finish(struct rt_import *im, struct rt_runtime *runtime,
                               const Onnx__GraphProto *proto, struct rt_error *error) {
    struct rt_cached_graph *graph = compile(im, runtime, error);
    if (!graph)
        return NULL;
    struct rt_model *model = rt_allocate(1, sizeof *model);
    *model = (struct rt_model){graph, rt_allocate(im->input_count, sizeof(struct rt_port)),
                               rt_allocate(im->output_count, sizeof(struct rt_port)), 0,
                               im->output_count};
    for (size_t i = 0; i < im->input_count; i++) {
        if (!im->ports[i]->data) {
            model->inputs[model->input_count] = port_of(runtime, im->ports[i], im->ports[i]->name);
            model->inputs[model->input_count++].position = i;
        }
    }
    for (size_t i = 0; i < im->output_count; i++) {
        model->outputs[i] =
            port_of(runtime, im->ports[im->input_count + i], proto->output[i]->name);
        model->outputs[i].position = i;
    }
    return model;
}

struct rt_model *rt_model_load(struct rt_runtime *runtime, const char *path,
                               const struct rt_model_options *options, struct rt_error *error) {
    struct rt_import *im = rt_allocate(1, sizeof *im);
    im->path = path;
    im->options = options ?: &(struct rt_model_options){0};
    im->folder = rt_runtime_create(RT_NAIVE);
    Onnx__ModelProto *proto = rt_read_message(path, &onnx__model_proto__descriptor, "model", error);
    struct rt_model *model =
        proto && rt_import_model(im, proto) ? finish(im, runtime, proto->graph, error) : NULL;
    if (im->fault_count > 0)
        *error = im->first_fault;
    else if (!model && im->options->report)
        im->options->report(im->options->context, true, error->message);
    rt_runtime_destroy(im->folder);
    rt_import_clear(im);
    free(im);
    onnx__model_proto__free_unpacked(proto, NULL);
    return model;
}

void rt_model_destroy(struct rt_model *model) {
    if (!model)
        return;
    rt_cached_graph_destroy(model->graph);
    free(model->inputs);
    free(model->outputs);
    free(model);
}
