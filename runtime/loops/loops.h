/* The runtime's own kernels, for what oneDNN lacks. They work on plain data in the calling thread,
 * and an output overlaps no input. Like oneDNN they are never instrumented: a caller declares their
 * buffers in an opaque region, so that one is a single step of a schedule. */
#ifndef RUNTIME_LOOPS_LOOPS_H
#define RUNTIME_LOOPS_LOOPS_H

#include "runtime/base/tensor.h"

struct rt_operand {
    struct rt_shape shape;
    enum rt_dtype dtype;
    void *data;
};

/* A walk through an array's elements, from `offset`: a step along an axis of `shape` moves by that
 * axis' stride, which may be 0 or negative. */
struct rt_walk {
    struct rt_shape shape;
    int strides[RT_MAX_RANK];
    int offset;
};

/* That of a plain array through all of itself. */
struct rt_walk rt_walk_of(struct rt_shape shape);

/* That of a plain array which is broadcast to `wider`, as in NumPy. */
struct rt_walk rt_walk_broadcast(struct rt_shape shape, struct rt_shape wider);

/* Where the walk is after so many steps. */
ptrdiff_t rt_walk_at(const struct rt_walk *walk, size_t steps);

/* Copies the elements that the walk visits. */
void rt_loop_view(const struct rt_walk *walk, const struct rt_operand *input, void *output);

/* Fails if an index is out of range. A negative one counts from the end. */
bool rt_loop_gather(int axis, const struct rt_operand *data, const struct rt_operand *indices,
                    void *output, struct rt_error *error);

void rt_loop_concat(int axis, const struct rt_operand inputs[], size_t count, void *output);

/* Of one, two or three numbers a, b and c. */
enum rt_formula {
    RT_MAP_COPY,
    RT_MAP_NEGATE,
    RT_MAP_ABS,
    RT_MAP_NOT,
    RT_MAP_FLOOR, /* from here on, those of one number work in floating point */
    RT_MAP_CEIL,
    RT_MAP_LOG,
    RT_MAP_ERF,
    RT_MAP_SIN,
    RT_MAP_COS,
    RT_MAP_SOFTPLUS, /* log(1 + exp(a)) */
    RT_MAP_ADD,
    RT_MAP_SUBTRACT,
    RT_MAP_MULTIPLY,
    RT_MAP_DIVIDE, /* of integers, towards 0 */
    RT_MAP_MAXIMUM,
    RT_MAP_MINIMUM,
    RT_MAP_POWER,
    RT_MAP_EQUAL,
    RT_MAP_LESS,
    RT_MAP_LESS_OR_EQUAL,
    RT_MAP_AND,
    RT_MAP_OR,
    RT_MAP_CHOOSE /* b if a, else c */
};

static inline size_t rt_formula_arity(enum rt_formula formula) {
    return formula < RT_MAP_ADD ? 1 : formula < RT_MAP_CHOOSE ? 2 : 3;
}

/* Broadcasts the inputs. It computes in floating point if any is f32, and else in 64 bits, which
 * wrap round. A result that is stored as an integer loses its fraction and its high bits. Fails on
 * a division of integers by 0. */
bool rt_loop_map(enum rt_formula formula, const struct rt_operand inputs[],
                 const struct rt_operand *output, struct rt_error *error);

/* Combines the elements along each axis on which the output is 1 long, by a formula of two. */
void rt_loop_reduce(enum rt_formula formula, const struct rt_operand *input,
                    const struct rt_operand *output);

/* An element of any type, as the two functions above read it. */
int64_t rt_integer_at(const void *data, enum rt_dtype dtype, ptrdiff_t index);
double rt_real_at(const void *data, enum rt_dtype dtype, ptrdiff_t index);

#endif
