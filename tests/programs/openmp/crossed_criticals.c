// expect: deadlock
// flags: -fopenmp
// needs: openmp
// seeds: 100
// Two sections enter the same two critical sections in opposite orders.
static int moves;

static void move(void) {
#pragma omp critical(source) // cause
#pragma omp critical(target) // cause
    moves++;
}

static void move_back(void) {
#ifdef FIXED
    move();
#else
#pragma omp critical(target) // cause
#pragma omp critical(source) // cause
    moves--;
#endif
}

int main(void) {
#pragma omp parallel sections
    {
#pragma omp section
        move();
#pragma omp section
        move_back();
    }
    return 0;
}
