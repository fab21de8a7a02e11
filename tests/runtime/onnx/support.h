/* Loads and runs the model that a test has built. Its file is in a folder of the test's own. */
#ifndef TESTS_RUNTIME_ONNX_SUPPORT_H
#define TESTS_RUNTIME_ONNX_SUPPORT_H

#include "runtime/onnx/model.h"
#include "tests/runtime/onnx/builder.h"
#include "tests/runtime/reference.h"

#define MODEL_FILE "model.onnx"
enum { OPSET = 17 };

void start_models(void);
void stop_models(void);
#define MODEL_SUITE(name) TestSuite(name, .init = start_models, .fini = stop_models)

/* The one that was loaded last, or NULL; and what the loader said, a line each. */
extern struct rt_model *model;
extern char remarks[4096];

/* Loads MODEL_FILE. `options` may be NULL. */
bool load(const struct rt_model_options *options);

/* Saves the model with that output, loads it, and returns its last output for the input. */
struct rt_array *run(const char *output, struct values input);

const char *constant(struct values values);

#endif
