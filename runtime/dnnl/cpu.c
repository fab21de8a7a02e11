#include "runtime/dnnl/describe.h"

#include <racebench/annotate.h>

#include <dlfcn.h>
#include <pthread.h>

static dnnl_engine_t engine;
static void (*set_openmp_threads)(int count);

static void create_engine(void) {
    rb_opaque_begin("dnnl_engine_create", NULL, 0);
    /* Looked up, not linked, to reach whichever OpenMP library oneDNN brought with it, if any. */
    set_openmp_threads = (void (*)(int))dlsym(RTLD_DEFAULT, "omp_set_num_threads");
    dnnl_status_t status = dnnl_engine_create(&engine, dnnl_cpu, 0);
    rb_opaque_end();
    if (status != dnnl_success)
        rt_die("oneDNN has no CPU engine; install a build of it that has one");
}

dnnl_engine_t rt_dnnl_engine(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local bool thread_is_ready;
    if (!thread_is_ready) {
        pthread_once(&once, create_engine);
        /* The workers are the parallelism, so a kernel gets no helpers unless it asks. */
        rb_opaque_begin("omp_set_num_threads", NULL, 0);
        if (set_openmp_threads)
            set_openmp_threads(1);
        rb_opaque_end();
        thread_is_ready = true;
    }
    return engine;
}

#ifndef RACEBENCH
void rt_dnnl_use_helpers(int count) {
    static _Thread_local int present;
    rt_dnnl_engine();
    if (count != present && set_openmp_threads)
        set_openmp_threads(count + 1);
    present = count;
}
#endif
