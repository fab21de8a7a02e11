/* What the runtime's tests share. Each test runs in a process of its own, from the same seed. */
#ifndef TESTS_RUNTIME_SUPPORT_H
#define TESTS_RUNTIME_SUPPORT_H

#include "runtime/runtime.h"

#include <criterion/criterion.h>

/* A runtime with two workers, and an error, for suites that use this fixture. Its pool starts full
 * of NaNs, so a kernel that reads or leaves unwritten memory shows. */
extern struct rt_runtime *runtime;
extern struct rt_error error;
void start_runtime(void);
void start_runtime_with(struct rt_options options);
void stop_runtime(void);
#define RUNTIME_SUITE(name) TestSuite(name, .init = start_runtime, .fini = stop_runtime)

/* Fails the test with the runtime's message unless the call succeeded. */
void must(bool succeeded);

/* Fails the test unless the call failed with exactly this message. */
void must_fail(bool succeeded, const char *message);

/* A number from `low` to `high`, inclusive. Set RUNTIME_TEST_SEED to draw other cases. */
int draw(int low, int high);

/* Mostly counts on either side of a block of 8 or 16. */
int draw_channels(void);

/* A small shape of at least that rank. Half are images. */
struct rt_shape draw_shape(int min_rank);

/* Often `shape` itself, else one that broadcasts to it. */
struct rt_shape draw_broadcastable(struct rt_shape shape);

/* Any layout that the shape allows. */
enum rt_layout draw_layout(const struct rt_shape *shape);

/* Values on the host, in plain order, whatever their type on the device. The fixture frees them. */
struct values {
    struct rt_shape shape;
    double *at;
};

struct values zeros(struct rt_shape shape);

/* Whole numbers from `low` to `high`. */
struct values draw_values(struct rt_shape shape, int low, int high);

/* Has the fixture release the array, which must exist. */
struct rt_array *owned(struct rt_array *array);

/* Owned arrays. `upload` is f32 in a drawn layout, and `blank` has not been written. */
struct rt_array *upload_as(struct values values, enum rt_dtype dtype, enum rt_layout layout);
struct rt_array *upload(struct values values);
struct rt_array *blank(struct rt_shape shape, enum rt_dtype dtype);
struct rt_array *apply(struct rt_op op, const struct rt_array *const inputs[], size_t count);

/* Operations pushed on the array between these two calls wait for the second. */
void close_gate(const struct rt_array *array);
void open_gate(void);

struct values download(const struct rt_array *array);
struct rt_array_state state_of(const struct rt_array *array);

/* Fails the test unless the shapes are equal and each value is within `tolerance`, which is
 * relative for values beyond 1. */
void expect_values(const struct rt_array *actual, struct values expected, double tolerance);

#endif
