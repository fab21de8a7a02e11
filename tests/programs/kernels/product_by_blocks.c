// expect: data-race
// flags: -lblas
// seeds: 10
// Two threads fill the left and the right columns of one matrix, so their rows interleave. The
// faulty blocks share a column.
#define _GNU_SOURCE
#include "../both.h"

#include <cblas.h>

enum { N = 4, HALF = N / 2 };
#ifdef FIXED
enum { RIGHT = HALF };
#else
enum { RIGHT = HALF - 1 };
#endif

static float a[N * N], b[N * N], c[N * N];

static void multiply(int column) {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, HALF, N, // cause
                1, a, N, b + column, N, 0, c + column, N);
}

static void left(void) {
    multiply(0);
}

static void right(void) {
    multiply(RIGHT);
}

int main(void) {
    run_both(left, right);
}
