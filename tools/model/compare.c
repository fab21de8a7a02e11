#include "tools/model/compare.h"

#include <racebench/annotate.h>

#include <math.h>
#include <stdlib.h>

/* The first is ONNX's own. A sum of large terms may be near 0, so the second is of the largest
 * value. */
static const double relative_error = 1e-3, error_near_zero = 1e-5;

static double largest_of(const struct rt_host_tensor *tensor, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        double size = fabs(rt_real_at(tensor->data, tensor->dtype, (ptrdiff_t)i));
        largest = isfinite(size) && size > largest ? size : largest;
    }
    return largest;
}

static bool is_close(const struct rt_host_tensor *actual, const struct rt_host_tensor *expected,
                     ptrdiff_t index, double largest) {
    if (actual->dtype != RT_F32)
        return rt_integer_at(actual->data, actual->dtype, index) ==
               rt_integer_at(expected->data, actual->dtype, index);
    double a = rt_real_at(actual->data, RT_F32, index),
           b = rt_real_at(expected->data, RT_F32, index);
    if (!isfinite(b))
        return a == b || (isnan(a) && isnan(b));
    return fabs(a - b) <= relative_error * fabs(b) + error_near_zero * largest + 1e-7;
}

static bool have_same_values(const char *name, const struct rt_host_tensor *actual,
                             const struct rt_host_tensor *expected, struct rt_error *error) {
    size_t count = rt_shape_elements(&actual->shape), differing = 0;
    ptrdiff_t first = 0;
    rb_opaque_begin("compare", NULL, 0); /* both are the caller's own */
    double largest = largest_of(expected, count);
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        if (!is_close(actual, expected, i, largest) && differing++ == 0)
            first = i;
    rb_opaque_end();
    return differing == 0 ||
           rt_fail(error, "output %s: %zu of %zu values differ; value %td is %g, not %g", name,
                   differing, count, first, rt_real_at(actual->data, actual->dtype, first),
                   rt_real_at(expected->data, actual->dtype, first));
}

bool rb_read_output(const struct rt_port *port, const struct rt_array *array,
                    struct rt_host_tensor *values, struct rt_error *error) {
    size_t size = rt_array_bytes(array);
    *values = (struct rt_host_tensor){port->shape, port->dtype, rt_reallocate(NULL, size, 1)};
    return rt_array_read(array, values->data, size, error);
}

bool rb_output_matches(const struct rt_port *port, const struct rt_array *array,
                       const struct rt_host_tensor *expected, struct rt_error *error) {
    if (port->dtype != expected->dtype || !rt_shape_equal(&port->shape, &expected->shape))
        return rt_fail(error, "output %s is [%s] of %s, not [%s] of %s", port->name,
                       RT_SHAPE_TEXT(&port->shape), rt_dtype_name(port->dtype),
                       RT_SHAPE_TEXT(&expected->shape), rt_dtype_name(expected->dtype));
    struct rt_host_tensor actual;
    bool matches = rb_read_output(port, array, &actual, error) &&
                   have_same_values(port->name, &actual, expected, error);
    free(actual.data);
    return matches;
}
