// expect: data-race
// flags: -luv
// options: --scheduler exhaustive
// A prebuilt library calls back, and another thread reads under an unrelated mutex of that library.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <uv.h>

static volatile int shared;
static uv_mutex_t own;
static uv_loop_t loop;
static uv_idle_t handle;

static void visit(uv_handle_t *visited, void *unused) {
    shared = 1; // cause
}

static void walk(void) {
    uv_walk(&loop, visit, NULL);
}

static void look(void) {
    uv_mutex_lock(&own);
    assert(shared < 2); // cause
    uv_mutex_unlock(&own);
}

int main(void) {
    uv_loop_init(&loop);
    uv_idle_init(&loop, &handle);
    uv_mutex_init(&own);
    run_racing(walk, look);
}
