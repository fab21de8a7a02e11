/* A parallel region that asks for four threads, and fails if it gets more than one. */
#include <pthread.h>

static void *idle(void *unused) {
    return unused;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, idle, NULL);
    int team = 0;
#pragma omp parallel num_threads(4) reduction(+ : team)
    team++;
    pthread_join(other, NULL);
    return team != 1;
}
