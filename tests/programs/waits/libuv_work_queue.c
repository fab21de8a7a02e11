// expect: data-race assertion
// flags: -luv
// Debian's libuv runs jobs on its pool, and reports back through an eventfd and epoll. The faulty
// twin adds up in the jobs themselves, and not in their callbacks on the loop's thread.
#include <assert.h>
#include <stdlib.h>
#include <uv.h>

enum { JOBS = 3 };

struct job {
    uv_work_t request;
    int input, output;
};

static volatile int total;
static int ticks;

static void work(uv_work_t *request) {
    struct job *job = request->data;
    job->output = job->input * job->input;
#ifndef FIXED
    total += job->output; // cause
#endif
}

static void after_work(uv_work_t *request, int status) {
    struct job *job = request->data;
    assert(status == 0);
#ifdef FIXED
    total += job->output;
#endif
    free(job);
}

static void tick(uv_timer_t *timer) {
    ticks++;
    uv_close((uv_handle_t *)timer, NULL);
}

int main(void) {
    uv_loop_t loop;
    uv_timer_t timer;
    uv_loop_init(&loop);
    uv_timer_init(&loop, &timer);
    uv_timer_start(&timer, tick, 5000, 0);
    for (int i = 1; i <= JOBS; i++) {
        struct job *job = malloc(sizeof *job);
        job->input = i;
        job->request.data = job;
        uv_queue_work(&loop, &job->request, work, after_work);
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    assert(total == 14 && ticks == 1);
    return uv_loop_close(&loop);
}
