/* Each operator as the plainest loops, in double precision. None shares code with the runtime. */
#ifndef TESTS_RUNTIME_REFERENCE_H
#define TESTS_RUNTIME_REFERENCE_H

#include "tests/runtime/support.h"

/* A bias without values is none. Windows have all their members filled in. */
struct values reference_convolution(struct values image, struct values weights, struct values bias,
                                    struct rt_window window, int groups);
struct values reference_fully_connected(struct values data, struct values weights,
                                        struct values bias);
struct values reference_matmul(struct values left, struct values right);
struct values reference_pooling(struct values image, enum rt_algorithm algorithm,
                                struct rt_window window);

/* `statistics` are the scale, shift, mean and variance. */
struct values reference_batch_norm(struct values data, const struct values statistics[4],
                                   double epsilon);
struct values reference_layer_norm(struct values data, struct values scale, struct values shift,
                                   double epsilon);
struct values reference_activation(struct values data, struct rt_function function);
struct values reference_softmax(struct values data, int axis);
struct values reference_arithmetic(struct values left, struct values right,
                                   enum rt_algorithm algorithm);
struct values reference_concat(struct values first, struct values second, int axis);
struct values reference_cast(struct values data, enum rt_dtype dtype);
struct values reference_transpose(struct values data, const int order[]);
struct values reference_gather(struct values data, struct values indices, int axis);
struct values reference_sum(struct values data, unsigned axes);

/* All of the axis: from its start if the step is positive, else from its end. */
struct values reference_slice(struct values data, int axis, int step);

#endif
