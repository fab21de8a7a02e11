#include "tests/runtime/onnx/builder.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <unistd.h>

static Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;

static void *kept(void *memory) {
    static GSList *all;
    all = g_slist_prepend(all, memory);
    return memory;
}

static void *new_message(const ProtobufCMessageDescriptor *type) {
    void *message = kept(g_malloc(type->sizeof_message));
    protobuf_c_message_init(type, message);
    return message;
}

#define NEW(type) new_message(&onnx__##type##__descriptor)

static void *grown(const void *array, size_t count, size_t size) {
    void *larger = kept(g_malloc_n(count + 1, size));
    return count > 0 ? memcpy(larger, array, count * size) : larger;
}

/* Lengthens a repeated field, and is its new element. */
#define APPENDED(message, field)                                                                   \
    (*((message)->field = grown((message)->field, (message)->n_##field, sizeof(int64_t)),          \
       &(message)->field[(message)->n_##field++]))

const char *onnx_input(const char *name, struct rt_shape shape) {
    Onnx__ValueInfoProto *info = APPENDED(&graph, input) = NEW(value_info_proto);
    info->name = (char *)name;
    info->type = NEW(type_proto);
    info->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    Onnx__TypeProto__Tensor *type = info->type->tensor_type = NEW(type_proto__tensor);
    type->has_elem_type = true;
    type->elem_type = ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
    type->shape = NEW(tensor_shape_proto);
    for (int axis = 0; axis < shape.rank; axis++) {
        Onnx__TensorShapeProto__Dimension *dim = APPENDED(type->shape, dim) =
            NEW(tensor_shape_proto__dimension);
        if (shape.dims[axis] == BATCH) {
            dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
            dim->dim_param = (char *)"batch";
        } else {
            dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
            dim->dim_value = shape.dims[axis];
        }
    }
    return name;
}

static Onnx__TensorProto *new_tensor(struct rt_shape shape, int type) {
    Onnx__TensorProto *tensor = NEW(tensor_proto);
    tensor->has_data_type = true;
    tensor->data_type = type;
    for (int axis = 0; axis < shape.rank; axis++)
        APPENDED(tensor, dims) = shape.dims[axis];
    return tensor;
}

static Onnx__TensorProto *new_floats(struct rt_shape shape, const double values[]) {
    Onnx__TensorProto *tensor = new_tensor(shape, ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT);
    tensor->n_float_data = rt_shape_elements(&shape);
    tensor->float_data = kept(g_new(float, tensor->n_float_data));
    for (size_t i = 0; i < tensor->n_float_data; i++)
        tensor->float_data[i] = (float)values[i];
    return tensor;
}

static const char *add_constant(Onnx__TensorProto *tensor) {
    APPENDED(&graph, initializer) = tensor;
    return tensor->name = kept(g_strdup_printf("c%zu", graph.n_initializer));
}

const char *onnx_floats(struct rt_shape shape, const double values[]) {
    return add_constant(new_floats(shape, values));
}

const char *onnx_integers(const int64_t values[], size_t count) {
    Onnx__TensorProto *tensor =
        new_tensor(RT_SHAPE((int)count), ONNX__TENSOR_PROTO__DATA_TYPE__INT64);
    for (size_t i = 0; i < count; i++)
        APPENDED(tensor, int64_data) = values[i];
    return add_constant(tensor);
}

Onnx__TensorProto *onnx_last_constant(void) {
    return graph.initializer[graph.n_initializer - 1];
}

static Onnx__AttributeProto *new_attribute(char *word) {
    Onnx__AttributeProto *attribute = NEW(attribute_proto);
    attribute->name = strsep(&word, "=");
    attribute->has_f = strchr(word, '.') != NULL;
    attribute->has_i = strpbrk(word, ".,") == NULL;
    attribute->f = strtof(word, NULL);
    attribute->i = strtol(word, NULL, 10);
    while (!attribute->has_f && !attribute->has_i && word && *word)
        APPENDED(attribute, ints) = strtol(strsep(&word, ","), NULL, 10);
    return attribute;
}

const char *onnx_node(const char *description, const char *const inputs[]) {
    Onnx__NodeProto *node = APPENDED(&graph, node) = NEW(node_proto);
    char *words = kept(g_strdup(description));
    node->op_type = strsep(&words, " ");
    node->name = kept(g_strdup_printf("n%zu", graph.n_node));
    while (words)
        APPENDED(node, attribute) = new_attribute(strsep(&words, " "));
    for (; *inputs; inputs++)
        APPENDED(node, input) = (char *)*inputs;
    return APPENDED(node, output) = kept(g_strdup_printf("t%zu", graph.n_node));
}

void onnx_output(const char *name) {
    Onnx__ValueInfoProto *info = APPENDED(&graph, output) = NEW(value_info_proto);
    info->name = (char *)name;
}

static void save(const char *path, const ProtobufCMessage *message) {
    uint8_t *bytes = kept(g_malloc(protobuf_c_message_get_packed_size(message)));
    size_t size = protobuf_c_message_pack(message, bytes);
    unlink(path); /* GLib 2.74 does not truncate a file that it writes in place */
    cr_assert(g_file_set_contents_full(path, (char *)bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                       0644, NULL));
}

const char *onnx_save(const char *path, int opset, const char *output) {
    onnx_output(output);
    Onnx__ModelProto *model = NEW(model_proto);
    Onnx__OperatorSetIdProto *set = APPENDED(model, opset_import) = NEW(operator_set_id_proto);
    set->has_version = true;
    set->version = opset;
    model->graph = &graph;
    save(path, &model->base);
    onnx__graph_proto__init(&graph);
    return path;
}

void onnx_save_floats(const char *path, struct rt_shape shape, const double values[]) {
    save(path, &new_floats(shape, values)->base);
}
