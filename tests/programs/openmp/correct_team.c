// flags: -fopenmp
// needs: openmp
// options: --scheduler exhaustive
// A team of two packs a panel, meets at a barrier, and adds it up in a critical section.
#include <assert.h>
#include <omp.h>

static int panel[2], sum;

int main(void) {
    int team = 0;
#pragma omp parallel num_threads(2)
    {
        int member = omp_get_thread_num();
        panel[member] = 1;
#pragma omp single
        team = omp_get_num_threads();
#pragma omp critical
        sum += panel[team - 1 - member];
    }
    assert(team == 2 && sum == 2);
    return 0;
}
