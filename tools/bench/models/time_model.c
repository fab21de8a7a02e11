/* usage: bench_model FOLDER THREADS RUNS
 * For each line of its input, runs an ONNX test folder's model so many times, from values on the
 * host to values on the host, and prints the seconds of each. */
#include "runtime/onnx/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static struct rt_error error;

static void require(bool succeeded) {
    if (!succeeded)
        rt_die(error.message);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double time_one_run(struct rt_runtime *runtime, const struct rt_model *model,
                           const void *given, void *result) {
    double start = now();
    struct rt_array *input = rt_port_array(runtime, model->inputs, given, &error), *output = NULL;
    require(input && rt_cached_graph_call(model->graph, RT_INPUTS(input), &output, &error) &&
            rt_array_read(output, result, rt_array_bytes(output), &error));
    rt_array_release(input);
    rt_array_release(output);
    return now() - start;
}

int main(int argc, char **argv) {
    if (argc != 4 || chdir(argv[1]) != 0)
        rt_die("usage: bench_model FOLDER THREADS RUNS");
    struct rt_runtime *runtime = rt_runtime_create_with((struct rt_options){
        RT_NAIVE, .kernel_threads = (unsigned)strtoul(argv[2], NULL, 10), .chooses_layouts = true});
    struct rt_host_tensor given, result;
    require(rt_host_tensor_load("test_data_set_0/input_0.pb", &given, &error) &&
            rt_host_tensor_load("test_data_set_0/output_0.pb", &result, &error));
    struct rt_model *model = rt_model_load(runtime, "model.onnx", NULL, &error);
    require(model);
    time_one_run(runtime, model, given.data, result.data);
    while (getchar() != EOF) {
        for (long runs = strtol(argv[3], NULL, 10); runs > 0; runs--)
            printf("%f ", time_one_run(runtime, model, given.data, result.data));
        putchar('\n');
        (void)fflush(stdout);
    }
    rt_model_destroy(model);
    rt_runtime_destroy(runtime);
    free(given.data);
    free(result.data);
    return EXIT_SUCCESS;
}
