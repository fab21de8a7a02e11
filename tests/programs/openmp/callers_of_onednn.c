// flags: -ldnnl
// needs: onednn
// seeds: 8
// Two threads each call a prebuilt library that opens OpenMP regions of its own.
#include "../both.h"

#include <assert.h>
#include <dnnl.h>

enum { N = 128 };

static float a[N * N] = {2}, b[N * N] = {3};

static void multiply(void) {
    float product[N * N];
    dnnl_sgemm('N', 'N', N, N, N, 1, a, N, b, N, 0, product, N);
    assert(product[0] == 6);
}

int main(void) {
    run_both(multiply, multiply);
    return 0;
}
