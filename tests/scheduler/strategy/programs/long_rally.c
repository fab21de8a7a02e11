// expect: assertion
// Two threads must take twenty turns each, in strict alternation, while a third is busy.
#include "noise.h"

#include <assert.h>

enum { STROKES = 20 };

static atomic_int left, right;

static void *answer_right(void *unused) {
    for (int i = 0; i < STROKES; i++)
        left = right + 1;
    return unused;
}

static void *answer_left(void *unused) {
    for (int i = 0; i < STROKES; i++)
        right = left + 1;
    return unused;
}

int main(void) {
    pthread_t players[2];
    pthread_create(&players[0], NULL, answer_right, NULL);
    pthread_create(&players[1], NULL, answer_left, NULL);
    private_noise();
    for (int i = 0; i < 2; i++)
        pthread_join(players[i], NULL);
    assert(left < 2 * STROKES && right < 2 * STROKES);
    return 0;
}
