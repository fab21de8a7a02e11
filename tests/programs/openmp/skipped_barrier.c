// expect: deadlock
// options: --cpus 2
// flags: -fopenmp
// needs: openmp
// seeds: 50
// A member that finds nothing to do returns early, and so leaves the other at a barrier.
static int has_work = 1;

static void run_phase(void) {
    int is_mine;
#pragma omp atomic capture
    is_mine = has_work--; // cause
#ifndef FIXED
    if (is_mine < 1)
        return;
#endif
#pragma omp barrier // cause
}

int main(void) {
#pragma omp parallel
    run_phase(); // cause
    return 0;
}
