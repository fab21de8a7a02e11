// expect: data-race
// flags: -mavx2
// needs: vectors avx2
// Two threads store 32 bytes to the same floats.
#define _GNU_SOURCE
#include "../both.h"

#include <immintrin.h>

float out[8];

static void add_one(void) {
    _mm256_storeu_ps(out, _mm256_add_ps(_mm256_loadu_ps(out), _mm256_set1_ps(1))); // cause
}

int main(void) {
    run_racing(add_one, add_one);
}
