// expect: data-race
// flags: -mavx2
// needs: vectors avx2
// A masked store writes a kernel's tail while main writes a float that is inside the mask, or in
// the fixed build just outside it.
#define _GNU_SOURCE
#include "../both.h"

#include <immintrin.h>

float out[4];

static void store_tail(void) {
    _mm_maskstore_ps(out, _mm_set_epi32(0, 0, -1, -1), _mm_set1_ps(1)); // cause
}

static void store_one(void) {
#ifdef FIXED
    out[2] = 2;
#else
    out[1] = 2; // cause
#endif
}

int main(void) {
    run_both(store_tail, store_one);
}
