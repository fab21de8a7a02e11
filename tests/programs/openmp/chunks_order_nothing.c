// expect: data-race
// flags: -fopenmp
// needs: openmp
// seeds: 50
// Each iteration reads what the one before wrote. They are handed out in order, which orders
// nothing.
static int sums[5];

int main(void) {
#ifdef FIXED
#pragma omp parallel for schedule(dynamic) ordered
#else
#pragma omp parallel for schedule(dynamic)
#endif
    for (int i = 1; i < 5; i++) {
#ifdef FIXED
#pragma omp ordered
#endif
        sums[i] = sums[i - 1] + i; // cause
    }
    return 0;
}
