/* Arrays: a shape and an element type over a shared, reference-counted chunk of storage.
 *
 * An array never changes after it is made, so threads may share it. Its contents change only
 * through the engine, which orders all access to one chunk. The layout belongs to the chunk, and
 * the runtime changes it as it sees fit; what a caller reads and writes is always plain.
 */
#ifndef RUNTIME_NDARRAY_ARRAY_H
#define RUNTIME_NDARRAY_ARRAY_H

#include "runtime/base/tensor.h"
#include "runtime/engine/engine.h"

/* What arrays that work together share. */
struct rt_runtime {
    struct rt_engine *engine;
    struct rt_pool *pool;
    int helpers;                 /* of a kernel */
    enum rt_layout image_layout; /* that convolutions prefer; plain if they have no preference */
    struct rt_kept *kept;        /* changed atomically */
};

struct rt_options {
    unsigned workers; /* as for rt_engine_create */
    bool polls;       /* see rt_engine_create_polling */
    /* A build for racebench overlooks these two, so that a trace replays on any CPU. */
    unsigned kernel_threads; /* OpenMP threads that each of oneDNN's kernels may use; 0 means 1 */
    bool chooses_layouts;    /* images get the layout that is fastest on this CPU */
};

struct rt_runtime *rt_runtime_create_with(struct rt_options options);
struct rt_runtime *rt_runtime_create(unsigned workers);

/* Finishes all pushed work. Release the runtime's arrays and graphs first. */
void rt_runtime_destroy(struct rt_runtime *runtime);

/* A copy that lasts as long as the runtime, as the names of arrays and nodes must. */
const char *rt_runtime_keep(struct rt_runtime *runtime, const char *text);

struct rt_array {
    struct rt_chunk *chunk;
    size_t offset; /* in bytes, into the chunk's contents in plain order */
    struct rt_shape shape;
    enum rt_dtype dtype;
    bool partial; /* the chunk has contents outside this array, which a write must keep */
};

/* The caller releases each array that the next five functions return. */

/* An array with room for `tensor`. It holds the plain `values`, stored in the tensor's layout; if
 * they are NULL, it gets its storage when first written. `name` labels it in messages and must
 * outlive the runtime. */
struct rt_array *rt_array_create(struct rt_runtime *runtime, const char *name,
                                 const struct rt_tensor *tensor, const void *values,
                                 struct rt_error *error);

/* Views, which share the array's contents: all of it, rows `begin` to `end` - 1 of its first
 * dimension, or all of it under another shape. */
struct rt_array *rt_array_share(const struct rt_array *array);
struct rt_array *rt_array_slice(const struct rt_array *array, int begin, int end,
                                struct rt_error *error);
struct rt_array *rt_array_reshape(const struct rt_array *array, struct rt_shape shape,
                                  struct rt_error *error);

/* An unrelated array in the same storage, as a memory plan makes them. Once it is written, the
 * chunk's earlier arrays hold nothing of use. */
struct rt_array *rt_array_reuse(const struct rt_array *array, const struct rt_tensor *tensor,
                                struct rt_error *error);

/* Operations already pushed still finish. Accepts NULL. */
void rt_array_release(struct rt_array *array);

/* The size of the array's values in plain order. */
size_t rt_array_bytes(const struct rt_array *array);

/* The next three take their turn among the pushed operations, and wait for it. They fail with the
 * error of any operation that the contents depend on. `size` must be rt_array_bytes. */
bool rt_array_read(const struct rt_array *array, void *values, size_t size, struct rt_error *error);
bool rt_array_write(const struct rt_array *array, const void *values, size_t size,
                    struct rt_error *error);

struct rt_array_state {
    enum rt_layout layout; /* of the chunk */
    uint64_t version;      /* grows with each write to the chunk, a change of layout included */
};

bool rt_array_inspect(const struct rt_array *array, struct rt_array_state *state,
                      struct rt_error *error);

#endif
