/* Writes ONNX models for tests. Each function adds to the model in hand, and returns the name of
 * the tensor that it makes. Nothing is freed before the process ends. */
#ifndef TESTS_RUNTIME_ONNX_BUILDER_H
#define TESTS_RUNTIME_ONNX_BUILDER_H

#include "runtime/base/tensor.h"

#include <onnx.pb-c.h>

/* Of f32. A dimension of BATCH is the symbolic one, "batch". */
enum { BATCH = -1 };
const char *onnx_input(const char *name, struct rt_shape shape);

const char *onnx_floats(struct rt_shape shape, const double values[]);
const char *onnx_integers(const int64_t values[], size_t count);
#define NUMBER(value) onnx_floats((struct rt_shape){0}, (double[]){value})
#define INTEGERS(...) onnx_integers((int64_t[]){__VA_ARGS__}, RT_COUNT(((int64_t[]){__VA_ARGS__})))

/* The initializer that was added last, for a test to spoil. */
Onnx__TensorProto *onnx_last_constant(void);

/* The description is as "Conv pads=1,1,1,1 group=2": an attribute with a comma is a list, and one
 * with a point is a float. The nodes are named n1, n2 and so on, and their outputs t1, t2. */
const char *onnx_node(const char *description, const char *const inputs[]);
#define NODE(description, ...) onnx_node(description, (const char *const[]){__VA_ARGS__, NULL})

void onnx_output(const char *name);

/* Saves the model with one more output, and starts another. Returns the path. */
const char *onnx_save(const char *path, int opset, const char *output);

/* Saves a TensorProto of f32. */
void onnx_save_floats(const char *path, struct rt_shape shape, const double values[]);

#endif
