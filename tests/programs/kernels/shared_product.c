// expect: data-race
// flags: -ldnnl
// needs: onednn
// seeds: 10
// Two threads accumulate into one matrix through a prebuilt GEMM.
#include <dnnl.h>
#include <pthread.h>

enum { N = 8 };

static float a[N * N] = {1}, b[N * N] = {1}, sums[2][N * N];

static void *accumulate(void *sum) {
    dnnl_sgemm('N', 'N', N, N, N, 1, a, N, b, N, 1, sum, N); // cause
    return NULL;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, accumulate, sums[0]);
#ifdef FIXED
    accumulate(sums[1]);
#else
    accumulate(sums[0]);
#endif
    pthread_join(other, NULL);
    return 0;
}
