// expect: data-race assertion
// flags: -fopenmp
// needs: openmp
// seeds: 200
// The third task reads both inputs, and declares only one.
#include <assert.h>

static int left, right, sum;

int main(void) {
#pragma omp parallel num_threads(3)
#pragma omp single
    {
#pragma omp task depend(out : left)
        left = 1;
#pragma omp task depend(out : right)
        right = 2; // cause
#ifdef FIXED
#pragma omp task depend(in : left, right)
#else
#pragma omp task depend(in : left)
#endif
        sum = left + right; // cause
    }
    assert(sum == 3);
    return 0;
}
