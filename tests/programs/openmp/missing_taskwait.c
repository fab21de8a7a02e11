// expect: data-race assertion
// flags: -fopenmp
// needs: openmp
// seeds: 100
// The results of tasks are added up without waiting for the tasks.
#include <assert.h>

static int halves[2];

int main(void) {
    int sum = 0;
#pragma omp parallel
#pragma omp single
    {
        for (int i = 0; i < 2; i++) {
#pragma omp task firstprivate(i)
            halves[i] = 21; // cause
        }
#ifdef FIXED
#pragma omp taskwait
#endif
        sum = halves[0] + halves[1]; // cause
    }
    assert(sum == 42);
    return 0;
}
