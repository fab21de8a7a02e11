/* Making arrays and views. */
#include "runtime/dnnl/kernel.h"
#include "runtime/ndarray/chunk.h"

#include <stdlib.h>

static struct rt_array *refuse(struct rt_error *error, const char *name) {
    rt_blame(error, name);
    return NULL;
}

size_t rt_array_bytes(const struct rt_array *array) {
    return rt_shape_elements(&array->shape) * rt_dtype_size(array->dtype);
}

/* No other thread knows the array yet, so this needs no operation. */
static bool fill(const struct rt_array *array, const struct rt_tensor *tensor, const void *values,
                 struct rt_error *error) {
    struct rt_tensor plain = {tensor->shape, tensor->dtype, RT_PLAIN};
    void *storage = rt_array_overwrite(array, tensor->layout, error);
    return storage && rt_kernel_reorder(&plain, values, tensor, storage, error);
}

struct rt_array *rt_array_create(struct rt_runtime *runtime, const char *name,
                                 const struct rt_tensor *tensor, const void *values,
                                 struct rt_error *error) {
    if (!rt_tensor_check(tensor, error))
        return refuse(error, name);
    struct rt_array *array = rt_allocate(1, sizeof *array);
    array->chunk = rt_chunk_create(runtime, name, rt_tensor_bytes(tensor));
    array->shape = tensor->shape;
    array->dtype = tensor->dtype;
    if (!values || fill(array, tensor, values, error))
        return array;
    rt_array_release(array);
    return refuse(error, name);
}

void rt_array_release(struct rt_array *array) {
    if (array)
        rt_chunk_release(array->chunk);
    free(array);
}

struct rt_array *rt_array_share(const struct rt_array *array) {
    struct rt_array *view = rt_allocate(1, sizeof *view);
    *view = *array;
    rt_chunk_retain(array->chunk);
    return view;
}

struct rt_array *rt_array_slice(const struct rt_array *array, int begin, int end,
                                struct rt_error *error) {
    int rows = array->shape.dims[0];
    if (begin < 0 || begin >= end || end > rows) {
        rt_error_set(error, "[%d, %d) is not a range of rows in shape %s", begin, end,
                     RT_SHAPE_TEXT(&array->shape));
        return refuse(error, "slice");
    }
    struct rt_array *view = rt_array_share(array);
    view->offset += rt_array_bytes(array) / (size_t)rows * (size_t)begin;
    view->shape.dims[0] = end - begin;
    view->partial |= end - begin < rows;
    return view;
}

struct rt_array *rt_array_reshape(const struct rt_array *array, struct rt_shape shape,
                                  struct rt_error *error) {
    if (!rt_tensor_check(&(struct rt_tensor){shape, array->dtype, RT_PLAIN}, error))
        return refuse(error, "reshape");
    if (rt_shape_elements(&shape) != rt_shape_elements(&array->shape)) {
        rt_error_set(error, "shapes %s and %s differ in size", RT_SHAPE_TEXT(&array->shape),
                     RT_SHAPE_TEXT(&shape));
        return refuse(error, "reshape");
    }
    struct rt_array *view = rt_array_share(array);
    view->shape = shape;
    return view;
}

struct rt_array *rt_array_reuse(const struct rt_array *array, const struct rt_tensor *tensor,
                                struct rt_error *error) {
    if (!rt_tensor_check(tensor, error))
        return refuse(error, "reuse");
    if (rt_tensor_bytes(tensor) > array->chunk->size) {
        rt_error_set(error, "shape %s needs %zu bytes, but %s has %zu",
                     RT_SHAPE_TEXT(&tensor->shape), rt_tensor_bytes(tensor), array->chunk->name,
                     array->chunk->size);
        return refuse(error, "reuse");
    }
    struct rt_array *tenant = rt_array_share(array);
    *tenant = (struct rt_array){array->chunk, 0, tensor->shape, tensor->dtype, false};
    return tenant;
}
