/* Whether a model's output is the expected one, but for rounding. */
#ifndef RB_MODEL_COMPARE_H
#define RB_MODEL_COMPARE_H

#include "runtime/onnx/model.h"

/* Reads the array, which is the port's. On a difference it fails, and says where. */
bool rb_output_matches(const struct rt_port *port, const struct rt_array *array,
                       const struct rt_host_tensor *expected, struct rt_error *error);

/* The caller frees the `data`. */
bool rb_read_output(const struct rt_port *port, const struct rt_array *array,
                    struct rt_host_tensor *values, struct rt_error *error);

#endif
