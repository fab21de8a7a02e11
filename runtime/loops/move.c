/* Kernels that only move elements about. */
#include "runtime/loops/loops.h"

#include <inttypes.h>
#include <string.h>

struct rt_walk rt_walk_of(struct rt_shape shape) {
    struct rt_walk walk = {.shape = shape};
    for (int axis = shape.rank - 1, stride = 1; axis >= 0; stride *= shape.dims[axis--])
        walk.strides[axis] = stride;
    return walk;
}

struct rt_walk rt_walk_broadcast(struct rt_shape shape, struct rt_shape wider) {
    struct rt_walk own = rt_walk_of(shape), walk = {.shape = wider};
    for (int axis = 0; axis < shape.rank; axis++)
        walk.strides[wider.rank - shape.rank + axis] = shape.dims[axis] > 1 ? own.strides[axis] : 0;
    return walk;
}

ptrdiff_t rt_walk_at(const struct rt_walk *walk, size_t steps) {
    ptrdiff_t place = walk->offset;
    for (int axis = walk->shape.rank - 1; axis >= 0 && steps > 0; axis--) {
        place += (ptrdiff_t)(steps % (size_t)walk->shape.dims[axis]) * walk->strides[axis];
        steps /= (size_t)walk->shape.dims[axis];
    }
    return place;
}

/* The elements that a walk visits evenly spaced, before it must be asked again where it is. */
struct run {
    size_t length;
    ptrdiff_t stride;
};

static struct run run_of(const struct rt_walk *walk) {
    struct run run = {1, 1};
    for (int axis = walk->shape.rank - 1; axis >= 0; axis--) {
        if (run.length == 1)
            run.stride = walk->strides[axis];
        else if (walk->shape.dims[axis] > 1 &&
                 walk->strides[axis] != run.stride * (ptrdiff_t)run.length)
            break;
        run.length *= (size_t)walk->shape.dims[axis];
    }
    return run;
}

static inline void copy_spaced(char *to, const char *from, struct run run, size_t size) {
    for (size_t i = 0; i < run.length; i++)
        memcpy(to + i * size, from + (ptrdiff_t)i * run.stride * (ptrdiff_t)size, size);
}

void rt_loop_view(const struct rt_walk *walk, const struct rt_operand *input, void *output) {
    size_t size = rt_dtype_size(input->dtype), count = rt_shape_elements(&walk->shape);
    struct run run = run_of(walk);
    for (size_t done = 0; done < count; done += run.length) {
        const char *from = (const char *)input->data + rt_walk_at(walk, done) * (ptrdiff_t)size;
        char *to = (char *)output + done * size;
        if (run.stride == 1)
            memcpy(to, from, run.length * size);
        else if (size == sizeof(float)) /* a constant size makes each copy one instruction */
            copy_spaced(to, from, run, sizeof(float));
        else
            copy_spaced(to, from, run, size);
    }
}

/* The bytes of one step along the axis, and how many times the whole axis is gone through. */
static size_t slice_bytes(const struct rt_operand *operand, int axis) {
    return (size_t)rt_walk_of(operand->shape).strides[axis] * rt_dtype_size(operand->dtype);
}

static size_t rounds_of(const struct rt_shape *shape, int axis) {
    size_t rounds = 1;
    while (axis-- > 0)
        rounds *= (size_t)shape->dims[axis];
    return rounds;
}

bool rt_loop_gather(int axis, const struct rt_operand *data, const struct rt_operand *indices,
                    void *output, struct rt_error *error) {
    int64_t length = data->shape.dims[axis];
    size_t slice = slice_bytes(data, axis), count = rt_shape_elements(&indices->shape);
    const char *from = data->data;
    char *to = output;
    for (size_t round = rounds_of(&data->shape, axis); round > 0; round--, from += length * slice) {
        for (size_t i = 0; i < count; i++, to += slice) {
            int64_t index = rt_integer_at(indices->data, indices->dtype, (ptrdiff_t)i);
            if (index < -length || index >= length)
                return rt_fail(error, "index %" PRId64 " is outside an axis of %" PRId64, index,
                               length);
            memcpy(to, from + (index < 0 ? index + length : index) * slice, slice);
        }
    }
    return true;
}

void rt_loop_concat(int axis, const struct rt_operand inputs[], size_t count, void *output) {
    size_t slice = slice_bytes(inputs, axis), rounds = rounds_of(&inputs->shape, axis);
    for (size_t round = 0; round < rounds; round++) {
        for (const struct rt_operand *input = inputs; input < inputs + count; input++) {
            size_t bytes = (size_t)input->shape.dims[axis] * slice;
            output = mempcpy(output, (const char *)input->data + round * bytes, bytes);
        }
    }
}
