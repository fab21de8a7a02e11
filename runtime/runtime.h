/* The tensor runtime's public interface. docs/runtime.md has the tour. */
#ifndef RUNTIME_RUNTIME_H
#define RUNTIME_RUNTIME_H

#include "runtime/engine/engine.h"
#include "runtime/graph/graph.h"
#include "runtime/ndarray/array.h"
#include "runtime/ops/ops.h"

#endif
