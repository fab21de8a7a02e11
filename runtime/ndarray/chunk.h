/* Chunks, and how an operation reaches their bytes. */
#ifndef RUNTIME_NDARRAY_CHUNK_H
#define RUNTIME_NDARRAY_CHUNK_H

#include "runtime/ndarray/array.h"
#include "runtime/ndarray/pool.h"

#include <stdatomic.h>

#ifdef RACEBENCH
enum { RT_IS_EXPLORED = true };
#else
enum { RT_IS_EXPLORED = false };
#endif

/* Operations hold no reference: the deletion of `var`, which frees the chunk, waits for them. */
struct rt_chunk {
    atomic_uint references;
    struct rt_runtime *runtime;
    struct rt_var *var;
    const char *name;
    uint64_t id; /* never used again in this process, unlike an address */
    size_t size;

    /* Guarded by `var`: only an operation that writes it may change these. */
    struct rt_block *block;  /* NULL until the first write */
    size_t filled;           /* the size of the contents, in plain order */
    struct rt_tensor stored; /* how the contents lie; if plain, the shape does not matter */
};

/* Starts with one reference. */
struct rt_chunk *rt_chunk_create(struct rt_runtime *runtime, const char *name, size_t size);
void rt_chunk_retain(struct rt_chunk *chunk);
void rt_chunk_release(struct rt_chunk *chunk);

/* For an operation on the chunk. Fails if the last reference is gone and the deletion is pushed. */
bool rt_chunk_try_retain(struct rt_chunk *chunk);

/* Pushes an operation that both reads and writes the chunk. The caller holds a reference. */
void rt_chunk_push_update(struct rt_chunk *chunk, bool (*run)(void *, struct rt_error *),
                          const void *argument, size_t argument_size);

/* An array's bytes, for the length of one operation. */
struct rt_buffer {
    void *data;
    struct rt_block *copy; /* what to give back, if the bytes are not the chunk's own */
};

void rt_buffer_close(const struct rt_array *array, const struct rt_buffer *buffer);

/* The functions below are for an operation that reads the array's variable. */

/* The array, with the layout in which it can be read without a copy, or else plain. */
struct rt_tensor rt_array_tensor(const struct rt_array *array);

/* The array's values in `layout`. Fails if it was never written. The caller closes the buffer. */
bool rt_array_open(const struct rt_array *array, enum rt_layout layout, struct rt_buffer *buffer,
                   struct rt_error *error);

/* As rt_array_open, for the plain layout and an array that has been written. */
bool rt_array_open_plain(const struct rt_array *array, struct rt_buffer *buffer,
                         struct rt_error *error);

/* A private copy, in `layout`, of `data`, which lies as `from` says. */
bool rt_buffer_reorder(struct rt_pool *pool, const struct rt_tensor *from, const void *data,
                       enum rt_layout layout, struct rt_buffer *buffer, struct rt_error *error);

/* Pushes an operation that makes the chunk's present contents plain for good. */
void rt_chunk_make_plain_later(struct rt_chunk *chunk);

/* The functions below are for an operation that writes the array's variable. */

/* Rewrites the chunk in place, from the order that `from` describes to the plain one. */
bool rt_chunk_make_plain(struct rt_chunk *chunk, const struct rt_tensor *from,
                         struct rt_error *error);

/* Names what is about to be written, for racebench's reports. */
bool rt_array_name_contents(const struct rt_array *array, const char *name, struct rt_error *error);

/* Discards the contents of an array that is not partial, and returns the storage for the caller to
 * fill in `layout`, for which the chunk must have room. */
void *rt_array_overwrite(const struct rt_array *array, enum rt_layout layout,
                         struct rt_error *error);

/* Copies in `data`, which has the array's shape and lies in `layout`. */
bool rt_array_store(const struct rt_array *array, enum rt_layout layout, const void *data,
                    struct rt_error *error);

#endif
