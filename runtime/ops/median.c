/* The median of each row. oneDNN has no such kernel, so a team shares out the rows. */
#include "runtime/ndarray/chunk.h"
#include "runtime/ops/operator.h"
#include "runtime/ops/parallel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct job {
    const float *input;
    size_t rows, length;
    float *medians;
    float *workspace; /* a row for each part */
};

/* NaN comes last. */
static int compare(const void *left, const void *right) {
    float a = *(const float *)left, b = *(const float *)right;
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

static void run_part(const struct rt_part *part) {
    const struct job *job = part->job;
    size_t number = (size_t)part->number;
    float *sorted = job->workspace + number * job->length;
    for (size_t row = number; row < job->rows; row += RT_TEAM_SIZE) {
        memcpy(sorted, job->input + row * job->length, job->length * sizeof *sorted);
        qsort(sorted, job->length, sizeof *sorted, compare);
        job->medians[row] = sorted[(job->length - 1) / 2];
    }
}

static bool median(const struct rt_call *call, struct rt_error *error) {
    const struct rt_array *input = &call->inputs[0];
    struct rt_buffer values;
    if (!rt_array_open(input, RT_PLAIN, &values, error))
        return false;
    struct job job = {values.data, rt_shape_elements(&call->output.shape),
                      .length = (size_t)input->shape.dims[input->shape.rank - 1]};
    struct rt_pool *pool = input->chunk->runtime->pool;
    size_t size = (job.rows + RT_TEAM_SIZE * job.length) * sizeof(float);
    struct rt_block *block = rt_pool_take(pool, size, "the median's workspace", error);
    if (block) {
        job.medians = block->data;
        job.workspace = job.medians + job.rows;
        rt_run_parts(run_part, &job);
    }
    rt_buffer_close(input, &values);
    bool stored = block && rt_array_store(&call->output, RT_PLAIN, job.medians, error);
    rt_pool_give(pool, block);
    return stored;
}

static bool infer_median(const struct rt_op *op, const struct rt_shape inputs[], size_t count,
                         struct rt_shape *output, struct rt_error *error) {
    if (!rt_check_axis(-1, &inputs[0], error) ||
        !rt_infer_same_shape(op, inputs, count, output, error))
        return false;
    output->dims[output->rank - 1] = 1;
    return true;
}

struct rt_op rt_median(void) {
    static const struct rt_operator type = {.name = "median",
                                            .min_inputs = 1,
                                            .max_inputs = 1,
                                            .infer_shape = infer_median,
                                            .infer_type = rt_infer_f32,
                                            .forward = median};
    return (struct rt_op){.type = &type};
}
