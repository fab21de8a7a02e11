/* What 'racebench model' asks of the plain runtime, which lies in a program of its own. */
#ifndef RB_CLI_MODEL_CHECK_H
#define RB_CLI_MODEL_CHECK_H

#include "replay/base/error.h"

#define RB_MODEL_SCENARIO "model"

/* Loads the model, and prints all that keeps it from loading. `dimensions` are as "batch=2". */
bool rb_model_loads(const char *path, const GPtrArray *dimensions, GError **error);

/* Runs each folder of ONNX test data, prints the results, and returns the exit status. */
enum rb_status rb_model_check(const GPtrArray *folders, bool json, GError **error);

#endif
