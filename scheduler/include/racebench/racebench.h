/* What a test program may ask of racebench. A program needs none of it to be explored, and one
 * that uses it still builds and runs without racebench. */
#ifndef RACEBENCH_RACEBENCH_H
#define RACEBENCH_RACEBENCH_H

#include <racebench/annotate.h>

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef RACEBENCH

void rb_snapshot_here(void);

/* Every schedule starts here, so what comes before (loading a model, warming a library) runs once.
 * Call it once, from the main thread, while no other thread lives. */
#define rb_snapshot()                                                                              \
    do {                                                                                           \
        static const char rb_marker __attribute__((used, section("rb_snapshot_marker"))) = 1;      \
        __asm__ volatile("" : : "r"(&rb_marker));                                                  \
        rb_snapshot_here();                                                                        \
    } while (0)

/* Ends the schedule with a wrong-result finding, whose message is formatted as by printf. */
__attribute__((noreturn, format(printf, 1, 2))) void rb_wrong_result(const char *format, ...);

/* A number below `bound`, which is at least 1. The schedule draws it and the trace records it. */
uint32_t rb_random(uint32_t bound);

#else

#define rb_snapshot() ((void)0)
#define rb_wrong_result(...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), abort())
#define rb_random(bound) ((uint32_t)rand() % (uint32_t)(bound))

#endif

#ifdef __cplusplus
}
#endif

#endif
