/* Products of matrices. */
#include "runtime/onnx/import.h"

static struct rt_value *flipped(struct rt_import *im, struct rt_value *matrix, bool flips) {
    rt_require(im, matrix->shape.rank == 2, "shape %s is not a matrix",
               RT_SHAPE_TEXT(&matrix->shape));
    return flips ? rt_transposed(im, matrix, (int[]){1, 0}) : matrix;
}

/* With constant weights, which are then packed once, and can take a bias and an epilogue. */
static struct rt_value *dense(struct rt_import *im, struct rt_value *data,
                              struct rt_value *weights) {
    return RT_EMIT(im, rt_dense(), data, weights,
                   rt_expanded(im, rt_scalar(im, 0), RT_SHAPE(weights->shape.dims[0])));
}

static struct rt_value *widened(struct rt_import *im, struct rt_value *value, int rank) {
    struct rt_shape ones = {rank, {0}};
    for (int axis = 0; axis < rank; axis++)
        ones.dims[axis] = 1;
    return rt_expanded(im, value, ones);
}

static struct rt_value *matmul(struct rt_import *im) {
    struct rt_value *left = rt_input(im, 0), *right = rt_input(im, 1);
    rt_require(im, left->shape.rank > 0 && right->shape.rank > 0, "it cannot multiply scalars");
    if (right->data && right->shape.rank == 2)
        return dense(im, left, flipped(im, right, true));
    bool is_row = left->shape.rank == 1, is_column = right->shape.rank == 1;
    if (is_column)
        right = rt_reshaped(im, right, RT_SHAPE(right->shape.dims[0], 1));
    int rank = left->shape.rank > right->shape.rank ? left->shape.rank : right->shape.rank;
    struct rt_value *product =
        RT_EMIT(im, rt_matmul(), widened(im, left, rank), widened(im, right, rank));
    unsigned last_axis = (1U << rank) / 2;
    return rt_squeezed(im, product, (is_row ? last_axis / 2 : 0) | (is_column ? last_axis : 0));
}

static struct rt_value *scaled(struct rt_import *im, struct rt_value *value,
                               const char *attribute) {
    float factor = rt_float(im, attribute, 1);
    return factor == 1 ? value : rt_combined(im, RT_MULTIPLY, value, rt_scalar(im, factor));
}

static struct rt_value *gemm(struct rt_import *im) {
    struct rt_value *left = flipped(im, rt_input(im, 0), rt_integer(im, "transA", 0));
    struct rt_value *right = rt_input(im, 1), *addend = rt_optional_input(im, 2);
    bool flips = rt_integer(im, "transB", 0);
    struct rt_value *product = right->data
                                   ? dense(im, left, flipped(im, right, !flips))
                                   : RT_EMIT(im, rt_matmul(), left, flipped(im, right, flips));
    product = scaled(im, product, "alpha");
    return addend ? rt_combined(im, RT_ADD, product, scaled(im, addend, "beta")) : product;
}

const struct rt_lowering rt_matrix_lowerings[] = {
    {"MatMul", .lower = matmul},
    {"Gemm", gemm, .attributes = "alpha beta transA transB broadcast"},
    {0},
};
