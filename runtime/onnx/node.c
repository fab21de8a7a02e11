/* The inputs and attributes of the node in hand. */
#include "runtime/onnx/import.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct rt_value *rt_optional_input(struct rt_import *im, size_t index) {
    return index < im->node->n_input ? im->inputs[index] : NULL;
}

struct rt_value *rt_input(struct rt_import *im, size_t index) {
    struct rt_value *input = rt_optional_input(im, index);
    rt_require(im, input, "input %zu is missing", index);
    return input;
}

const Onnx__AttributeProto *rt_attribute(struct rt_import *im, const char *name) {
    for (size_t i = 0; i < im->node->n_attribute; i++)
        if (strcmp(im->node->attribute[i]->name ?: "", name) == 0)
            return im->node->attribute[i];
    return NULL;
}

#define TYPED(im, name, TYPE) typed(im, name, ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##TYPE, #TYPE)

/* The oldest files do not give the type. */
static const Onnx__AttributeProto *typed(struct rt_import *im, const char *name, unsigned type,
                                         const char *type_name) {
    const Onnx__AttributeProto *attribute = rt_attribute(im, name);
    rt_require(im, !attribute || !attribute->has_type || attribute->type == type,
               "the attribute %s must be of type %s", name, type_name);
    return attribute;
}

int64_t rt_integer(struct rt_import *im, const char *name, int64_t otherwise) {
    const Onnx__AttributeProto *attribute = TYPED(im, name, INT);
    return attribute ? attribute->i : otherwise;
}

float rt_float(struct rt_import *im, const char *name, float otherwise) {
    const Onnx__AttributeProto *attribute = TYPED(im, name, FLOAT);
    return attribute ? attribute->f : otherwise;
}

const char *rt_text(struct rt_import *im, const char *name, const char *otherwise) {
    const Onnx__AttributeProto *attribute = TYPED(im, name, STRING);
    if (!attribute || attribute->s.len == 0)
        return otherwise;
    return memcpy(rt_own(im, rt_allocate(attribute->s.len + 1, 1)), attribute->s.data,
                  attribute->s.len);
}

struct rt_integers rt_integers(struct rt_import *im, const char *name, size_t input) {
    const Onnx__AttributeProto *attribute = TYPED(im, name, INTS);
    const struct rt_value *value = rt_optional_input(im, input);
    if (!attribute && !value)
        return (struct rt_integers){0};
    rt_require(im, attribute || value->data,
               "its %s must be constant, since every shape is worked out as the model loads", name);
    rt_require(im, attribute || (value->dtype != RT_F32 && value->shape.rank <= 1),
               "its %s must be a list of integers", name);
    struct rt_integers list = {.count = attribute ? attribute->n_ints
                                                  : rt_shape_elements(&value->shape)};
    list.at = rt_own(im, rt_allocate(list.count, sizeof *list.at));
    for (size_t i = 0; i < list.count; i++)
        list.at[i] =
            attribute ? attribute->ints[i] : rt_integer_at(value->data, value->dtype, (ptrdiff_t)i);
    return list;
}

int rt_axis(struct rt_import *im, int64_t axis, int rank) {
    rt_require(im, axis >= -rank && axis < rank, "there is no axis %" PRId64 " among %d", axis,
               rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int64_t rt_clamped(int64_t index, int64_t length, int64_t lowest, int64_t highest) {
    index += index < 0 ? length : 0;
    return index < lowest ? lowest : index > highest ? highest : index;
}

unsigned rt_axes(struct rt_import *im, struct rt_integers axes, int rank) {
    unsigned bits = 0;
    for (size_t i = 0; i < axes.count; i++) {
        unsigned bit = 1U << rt_axis(im, axes.at[i], rank);
        rt_require(im, !(bits & bit), "axis %" PRId64 " is listed twice", axes.at[i]);
        bits |= bit;
    }
    return bits;
}

struct rt_shape rt_shape_from(struct rt_import *im, struct rt_integers dims) {
    struct rt_shape shape;
    struct rt_error error;
    rt_require(im, rt_convert_shape(dims.at, dims.count, &shape, &error), "%s", error.message);
    return shape;
}
