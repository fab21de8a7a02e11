/* Symbolic dimensions, as 'racebench model' passes them on once it has checked them. */
#ifndef RB_MODEL_DIMENSIONS_H
#define RB_MODEL_DIMENSIONS_H

#include "runtime/onnx/model.h"

#include <stdlib.h>
#include <string.h>

/* Cuts each word NAME=SIZE in two. The caller frees `dimensions`. */
static inline struct rt_model_options rb_options_with_dimensions(char **words, size_t count) {
    struct rt_dimension *dimensions = rt_allocate(count, sizeof *dimensions);
    for (size_t i = 0; i < count; i++) {
        char *equals = strrchr(words[i], '=');
        if (!equals)
            rt_die("a dimension must be NAME=SIZE");
        *equals = '\0';
        dimensions[i] = (struct rt_dimension){words[i], (int)strtol(equals + 1, NULL, 10)};
    }
    return (struct rt_model_options){dimensions, .dimension_count = count};
}

#endif
