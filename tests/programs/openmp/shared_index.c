// expect: data-race
// allow: assertion crash
// flags: -fopenmp -O0
// needs: openmp
// seeds: 100
// The inner loop's index is declared outside the parallel loop, so the team shares it. The layer
// runs on a request thread, as in a server.
#include "../both.h"

#include <assert.h>

enum { ROWS = 4, COLUMNS = 8 };

static int matrix[ROWS][COLUMNS];

static void add_bias(void) {
    int column;
#ifdef FIXED
#pragma omp parallel for private(column)
#else
#pragma omp parallel for
#endif
    for (int row = 0; row < ROWS; row++)
        for (column = 0; column < COLUMNS; column++) // cause
            matrix[row][column] += 1;                // cause
}

int main(void) {
    run_both(add_bias, idle);
    for (int i = 0; i < ROWS * COLUMNS; i++)
        assert(matrix[i / COLUMNS][i % COLUMNS] == 1);
    return 0;
}
