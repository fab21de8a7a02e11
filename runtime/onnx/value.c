/* Making values, and computing those that are constant. */
#include "runtime/onnx/import.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A file of a few bytes can ask for any amount. */
#define MOST_CONSTANT_BYTES (UINT64_C(8) << 30)

struct rt_value *rt_new_value(struct rt_import *im, struct rt_shape shape, enum rt_dtype dtype) {
    struct rt_value *value = rt_own(im, rt_allocate(1, sizeof *value));
    value->shape = shape;
    value->dtype = dtype;
    value->node_name = im->node_name;
    im->values = rt_with_room(im->values, im->value_count);
    return im->values[im->value_count++] = value;
}

struct rt_value *rt_constant(struct rt_import *im, const Onnx__TensorProto *proto) {
    struct rt_host_tensor tensor;
    struct rt_error error;
    bool is_owned = false;
    rt_require(im, rt_convert_tensor(proto, im->path, &tensor, &is_owned, &error), "%s",
               error.message);
    struct rt_value *value = rt_new_value(im, tensor.shape, tensor.dtype);
    value->data = is_owned ? rt_own(im, tensor.data) : tensor.data;
    return value;
}

struct rt_value *rt_new_constant(struct rt_import *im, struct rt_shape shape, enum rt_dtype dtype,
                                 void **data) {
    size_t bytes = rt_shape_elements(&shape) * rt_dtype_size(dtype);
    rt_require(im, bytes <= MOST_CONSTANT_BYTES - im->constant_bytes,
               "the constants that the model computes take more than the limit of 8 GiB");
    im->constant_bytes += bytes;
    struct rt_value *value = rt_new_value(im, shape, dtype);
    value->data = *data = rt_own(im, rt_allocate(bytes, 1));
    return value;
}

struct rt_value *rt_scalar(struct rt_import *im, float number) {
    void *data = NULL;
    struct rt_value *value = rt_new_constant(im, (struct rt_shape){0}, RT_F32, &data);
    *(float *)data = number;
    return value;
}

struct rt_value *rt_integer_vector(struct rt_import *im, struct rt_integers integers) {
    void *data = NULL;
    struct rt_value *value = rt_new_constant(im, RT_SHAPE((int)integers.count), RT_S64, &data);
    for (size_t i = 0; i < integers.count; i++)
        ((int64_t *)data)[i] = integers.at[i];
    return value;
}

bool rt_is_number(const struct rt_value *value, double number) {
    return value->data && rt_shape_elements(&value->shape) == 1 &&
           fabs(rt_real_at(value->data, value->dtype, 0) - number) <= 1e-6 * fabs(number);
}

bool rt_is_result_of(const struct rt_value *value, struct rt_op example) {
    return value->op.type == example.type;
}

struct rt_shape rt_stored_shape(struct rt_shape shape) {
    return shape.rank > 0 ? shape : RT_SHAPE(1);
}

static bool compute(struct rt_import *im, struct rt_op op, struct rt_value *const inputs[],
                    size_t count, void *result, struct rt_error *error) {
    struct rt_array *arrays[RT_MAX_INPUTS] = {0};
    bool made = true;
    for (size_t i = 0; i < count && made; i++) {
        struct rt_port port = {"a constant", inputs[i]->shape, .dtype = inputs[i]->dtype};
        made = (arrays[i] = rt_port_array(im->folder, &port, inputs[i]->data, error)) != NULL;
    }
    struct rt_array *output =
        made ? rt_apply(op, (const struct rt_array **)arrays, count, error) : NULL;
    bool computed = output && rt_array_read(output, result, rt_array_bytes(output), error);
    rt_array_release(output);
    for (size_t i = 0; i < count; i++)
        rt_array_release(arrays[i]);
    return computed;
}

struct rt_value *rt_emit(struct rt_import *im, struct rt_op op, struct rt_value *const inputs[],
                         size_t count) {
    struct rt_shape shapes[RT_MAX_INPUTS], shape;
    enum rt_dtype dtypes[RT_MAX_INPUTS], dtype;
    bool is_constant = true, is_scalar = true;
    for (size_t i = 0; i < count; i++) {
        rt_require(im, rt_shape_elements(&inputs[i]->shape) > 0, "an empty input is not supported");
        shapes[i] = rt_stored_shape(inputs[i]->shape);
        dtypes[i] = inputs[i]->dtype;
        is_constant &= inputs[i]->data != NULL;
        is_scalar &= inputs[i]->shape.rank == 0;
    }
    struct rt_error error;
    rt_require(im,
               rt_op_check_arity(&op, count, &error) &&
                   rt_op_infer_shape(&op, shapes, count, &shape, &error) &&
                   rt_op_infer_type(&op, dtypes, count, &dtype, &error),
               "%s", error.message);
    if (is_scalar && rt_shape_elements(&shape) == 1)
        shape = (struct rt_shape){0};

    if (is_constant) {
        void *data = NULL;
        struct rt_value *constant = rt_new_constant(im, shape, dtype, &data);
        rt_require(im, compute(im, op, inputs, count, data, &error), "%s", error.message);
        return constant;
    }
    struct rt_value *value = rt_new_value(im, shape, dtype);
    value->op = op;
    value->input_count = count;
    memcpy(value->inputs, inputs, count * sizeof(void *));
    return value;
}
