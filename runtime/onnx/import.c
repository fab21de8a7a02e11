/* Goes through a model's tensors and nodes, and gathers every fault on the way. */
#include "runtime/onnx/import.h"

#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Later ones have not been read for changes of meaning. */
enum { NEWEST_OPSET = 25 };

/* ---- Memory and faults ---- */

void *rt_with_room(void *pointers, size_t count) {
    bool is_full = (count & (count + 1)) == 0;
    return is_full ? rt_reallocate(pointers, 2 * count + 1, sizeof(void *)) : pointers;
}

void *rt_own(struct rt_import *im, void *memory) {
    im->owned = rt_with_room(im->owned, im->owned_count);
    return im->owned[im->owned_count++] = memory;
}

__attribute__((format(printf, 2, 0))) static char *vformat(struct rt_import *im, const char *format,
                                                           va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        rt_die("out of memory");
    return rt_own(im, text);
}

__attribute__((format(printf, 2, 3))) static char *text_of(struct rt_import *im, const char *format,
                                                           ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = vformat(im, format, arguments);
    va_end(arguments);
    return text;
}

static void report(struct rt_import *im, bool is_fault, const char *message) {
    const char *text = im->subject ? text_of(im, "%s: %s", im->subject, message) : message;
    if (is_fault && im->fault_count++ == 0)
        rt_error_set(&im->first_fault, "%s", text);
    if (im->options->report)
        im->options->report(im->options->context, is_fault, text);
}

void rt_refuse(struct rt_import *im, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = vformat(im, format, arguments);
    va_end(arguments);
    report(im, true, message);
    longjmp(im->give_up, 1);
}

/* Does a step, which may be refused. */
static void attempt(struct rt_import *im, const char *subject,
                    void (*step)(struct rt_import *, const void *), const void *argument) {
    im->subject = subject;
    if (setjmp(im->give_up) == 0)
        step(im, argument);
    im->subject = NULL;
}

/* ---- Names ---- */

struct name {
    const char *text;
    size_t readers;
    const Onnx__NodeProto *first_reader;
    bool is_defined;
    struct rt_value *value; /* NULL if what defines it was refused */
};

static int compare_names(const void *left, const void *right) {
    return strcmp(((const struct name *)left)->text, ((const struct name *)right)->text);
}

static struct name *name_of(struct rt_import *im, const char *text) {
    struct name key = {.text = text ?: ""};
    struct name **found = tfind(&key, &im->names, compare_names);
    if (!found)
        found = tsearch(memcpy(rt_own(im, rt_allocate(1, sizeof key)), &key, sizeof key),
                        &im->names, compare_names);
    if (!found)
        rt_die("out of memory");
    return *found;
}

/* A value that has several names, as through Identity, has the readers of them all. */
static void define(struct rt_import *im, const char *text, struct rt_value *value) {
    struct name *name = name_of(im, text);
    name->value = value;
    value->readers += name->readers - (value->readers > 0 && name->readers > 0);
    value->name = value->name ?: name->text;
}

static bool reads_only_shape(const Onnx__NodeProto *node) {
    return strcmp(node->op_type ?: "", "Shape") == 0 || strcmp(node->op_type ?: "", "Size") == 0;
}

static void count_readers(struct rt_import *im, const Onnx__GraphProto *graph) {
    for (size_t i = graph->n_node; i-- > 0;) {
        for (size_t k = 0; k < graph->node[i]->n_input; k++) {
            struct name *name = name_of(im, graph->node[i]->input[k]);
            name->readers += !reads_only_shape(graph->node[i]);
            name->first_reader = graph->node[i];
        }
    }
    for (size_t i = 0; i < graph->n_output; i++)
        name_of(im, graph->output[i]->name)->readers++;
}

static bool is_standard(const char *domain) {
    return !domain || !*domain || strcmp(domain, "ai.onnx") == 0;
}

/* A node that has no name goes by its first output. */
static const char *title_of(struct rt_import *im, const Onnx__NodeProto *node) {
    const char *name = node->name && *node->name ? node->name
                       : node->n_output > 0      ? node->output[0]
                                                 : "";
    return text_of(im, "node %s (%s%s%s)", name, is_standard(node->domain) ? "" : node->domain,
                   is_standard(node->domain) ? "" : ".", node->op_type ?: "");
}

/* As "input x of node stem (Conv)". */
static const char *tensor_title(struct rt_import *im, const char *kind, const char *text) {
    const struct name *name = name_of(im, text);
    return text_of(im, "%s %s%s%s", kind, name->text, name->first_reader ? " of " : "",
                   name->first_reader ? title_of(im, name->first_reader) : "");
}

/* ---- Initializers and inputs ---- */

static void add_initializer(struct rt_import *im, const void *argument) {
    const Onnx__TensorProto *proto = argument;
    name_of(im, proto->name)->is_defined = true;
    define(im, proto->name, rt_constant(im, proto));
}

static int64_t size_of_dimension(struct rt_import *im, const Onnx__TensorShapeProto__Dimension *dim,
                                 size_t axis) {
    if (dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
        dim->dim_value > 0)
        return dim->dim_value;
    bool is_named = dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
    for (size_t i = im->options->dimension_count; is_named && i-- > 0;)
        if (strcmp(im->options->dimensions[i].name, dim->dim_param) == 0)
            return im->options->dimensions[i].size;
    report(im, false,
           is_named ? text_of(im, "its dimension %s is taken to be 1", dim->dim_param)
                    : text_of(im, "its axis %zu is taken to be 1 long", axis));
    return 1;
}

static const Onnx__TypeProto__Tensor *tensor_type_of(const Onnx__ValueInfoProto *info) {
    return info->type && info->type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE
               ? info->type->tensor_type
               : NULL;
}

static struct rt_shape declared_shape(struct rt_import *im, const Onnx__TensorShapeProto *shape) {
    rt_require(im, shape, "it has no shape");
    struct rt_integers dims = {shape->n_dim,
                               rt_own(im, rt_allocate(shape->n_dim, sizeof(int64_t)))};
    for (size_t axis = 0; axis < dims.count; axis++)
        dims.at[axis] = size_of_dimension(im, shape->dim[axis], axis);
    return rt_shape_from(im, dims);
}

static bool may_give_shapes(const struct rt_host_tensor *example) {
    return example->shape.rank == 0 || (example->shape.rank == 1 && example->dtype == RT_S64) ||
           rt_shape_elements(&example->shape) == 0;
}

static void add_input(struct rt_import *im, const void *argument) {
    const Onnx__ValueInfoProto *info = argument;
    size_t index = im->input_count++;
    name_of(im, info->name)->is_defined = true;
    const Onnx__TypeProto__Tensor *type = tensor_type_of(info);
    rt_require(im, type, "only tensors are supported");
    enum rt_dtype dtype = RT_F32;
    struct rt_error error;
    rt_require(im, rt_convert_dtype(type->elem_type, &dtype, &error), "%s", error.message);
    const struct rt_host_tensor *example = im->options->examples;
    rt_require(im, !example || index < im->options->example_count, "it was given no tensor");
    example = example ? &example[index] : NULL;
    rt_require(im, !example || example->dtype == dtype, "it is %s, and was given %s",
               rt_dtype_name(dtype), rt_dtype_name(example->dtype));

    struct rt_value *value =
        rt_new_value(im, example ? example->shape : declared_shape(im, type->shape), dtype);
    value->data = example && may_give_shapes(example) ? example->data : NULL;
    rt_require(im, value->data || rt_shape_elements(&value->shape) > 0, "it is empty");
    define(im, info->name, im->ports[index] = value);
}

static bool has_dimension(const Onnx__GraphProto *graph, const char *name) {
    for (size_t i = 0; i < graph->n_input; i++) {
        const Onnx__TypeProto__Tensor *type = tensor_type_of(graph->input[i]);
        for (size_t axis = 0; type && type->shape && axis < type->shape->n_dim; axis++) {
            const Onnx__TensorShapeProto__Dimension *dim = type->shape->dim[axis];
            if (dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM &&
                strcmp(dim->dim_param, name) == 0)
                return true;
        }
    }
    return false;
}

/* ---- Nodes ---- */

static const struct rt_lowering *lowering_of(const Onnx__NodeProto *node) {
    static const struct rt_lowering *const lists[] = {
        rt_pointwise_lowerings, rt_shape_lowerings,  rt_slice_lowerings,
        rt_window_lowerings,    rt_matrix_lowerings, rt_reduction_lowerings};
    for (size_t i = 0; i < RT_COUNT(lists) && is_standard(node->domain); i++)
        for (const struct rt_lowering *lowering = lists[i]; lowering->op_type; lowering++)
            if (strcmp(lowering->op_type, node->op_type ?: "") == 0)
                return lowering;
    return NULL;
}

/* Needs no input, so it finds faults after a refused node too. The first opsets gave many operators
 * consumed_inputs, which changes no result. */
static bool check_attributes(struct rt_import *im, const struct rt_lowering *lowering) {
    const char *known =
        text_of(im, " consumed_inputs %s ", lowering->attributes ?: "consumed_inputs");
    size_t faults = im->fault_count;
    for (size_t i = 0; i < im->node->n_attribute; i++) {
        const Onnx__AttributeProto *attribute = im->node->attribute[i];
        const char *name = attribute->name ?: "";
        struct rt_error error;
        if (!strstr(known, text_of(im, " %s ", name)))
            report(im, true, text_of(im, "the attribute %s is not supported", name));
        else if ((attribute->t || strcmp(name, "to") == 0) &&
                 !rt_convert_dtype(attribute->t ? attribute->t->data_type : attribute->i,
                                   &(enum rt_dtype){0}, &error))
            report(im, true, error.message);
    }
    return im->fault_count == faults;
}

/* Returns false if one was refused, which has been said already. */
static bool find_inputs(struct rt_import *im) {
    bool found = true;
    im->inputs = rt_own(im, rt_allocate(im->node->n_input, sizeof(void *)));
    for (size_t i = 0; i < im->node->n_input; i++) {
        const struct name *name = name_of(im, im->node->input[i]);
        rt_require(im, name->is_defined || !*name->text, "nothing before it makes its input %s",
                   name->text);
        im->inputs[i] = *name->text ? name->value : NULL;
        found &= name->value || !*name->text;
    }
    return found;
}

static void lower_node(struct rt_import *im, const void *argument) {
    const Onnx__NodeProto *node = im->node = argument;
    const struct rt_lowering *lowering = lowering_of(node);
    rt_require(im, lowering, "the operator is not supported");
    rt_require(im, node->n_output >= 1 && node->n_output <= RT_MAX_NODE_OUTPUTS,
               "it must have 1 to %d outputs", RT_MAX_NODE_OUTPUTS);
    if (!check_attributes(im, lowering) || !find_inputs(im))
        return;
    im->variant = lowering->variant;
    memset(im->later_outputs, 0, node->n_output * sizeof(void *));
    im->later_outputs[0] = lowering->lower(im);
    for (size_t i = 0; i < node->n_output; i++) {
        if (im->later_outputs[i])
            define(im, node->output[i], im->later_outputs[i]);
        else
            rt_require(im, !*node->output[i] || name_of(im, node->output[i])->readers == 0,
                       "its output %s is not supported", node->output[i]);
    }
}

static void add_node(struct rt_import *im, const Onnx__NodeProto *node) {
    im->node_name = title_of(im, node);
    attempt(im, im->node_name, lower_node, node);
    for (size_t i = 0; i < node->n_output; i++)
        name_of(im, node->output[i])->is_defined = true;
}

/* ---- The model ---- */

static void add_output(struct rt_import *im, const void *argument) {
    const Onnx__ValueInfoProto *info = argument;
    const struct name *name = name_of(im, info->name);
    im->ports[im->input_count + im->output_count++] = name->value;
    rt_require(im, name->is_defined, "nothing makes it");
    rt_require(im, !name->value || rt_shape_elements(&name->value->shape) > 0,
               "an empty output is not supported");
}

static void check_header(struct rt_import *im, const void *argument) {
    const Onnx__ModelProto *model = argument;
    rt_require(im, model->graph && model->graph->n_output > 0,
               "it is not an ONNX model, or it is cut short");
    for (size_t i = 0; i < model->n_opset_import; i++)
        if (is_standard(model->opset_import[i]->domain))
            im->opset = model->opset_import[i]->version;
    rt_require(im, model->n_opset_import > 0, "it names no opset, and so may be cut short");
    rt_require(im, im->opset <= NEWEST_OPSET,
               "opset %" PRId64 " is not supported; the newest is %d", im->opset, NEWEST_OPSET);
    rt_require(im, model->graph->n_sparse_initializer == 0,
               "sparse initializers are not supported");
    for (size_t i = 0; i < im->options->dimension_count; i++)
        rt_require(im, has_dimension(model->graph, im->options->dimensions[i].name),
                   "no input has a dimension named %s", im->options->dimensions[i].name);
}

bool rt_import_model(struct rt_import *im, const Onnx__ModelProto *model) {
    attempt(im, NULL, check_header, model);
    if (im->fault_count > 0)
        return false;
    const Onnx__GraphProto *graph = model->graph;
    im->ports = rt_own(im, rt_allocate(graph->n_input + graph->n_output, sizeof(void *)));
    count_readers(im, graph);
    for (size_t i = 0; i < graph->n_initializer; i++)
        attempt(im, tensor_title(im, "initializer", graph->initializer[i]->name), add_initializer,
                graph->initializer[i]);
    for (size_t i = 0; i < graph->n_input; i++)
        if (!name_of(im, graph->input[i]->name)->is_defined)
            attempt(im, tensor_title(im, "input", graph->input[i]->name), add_input,
                    graph->input[i]);
    for (size_t i = 0; i < graph->n_node; i++)
        add_node(im, graph->node[i]);
    for (size_t i = 0; i < graph->n_output; i++)
        attempt(im, text_of(im, "output %s", graph->output[i]->name ?: ""), add_output,
                graph->output[i]);
    return im->fault_count == 0;
}

static void keep(void *name) {
    (void)name;
}

void rt_import_clear(struct rt_import *im) {
    tdestroy(im->names, keep);
    for (size_t i = 0; i < im->owned_count; i++)
        free(im->owned[i]);
    free(im->owned);
    free(im->values);
}
