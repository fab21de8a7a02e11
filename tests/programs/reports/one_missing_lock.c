// expect: data-race
// One bug, and four races: forward holds op->lock, and reset does not.
#include "../both.h"

#include <stdlib.h>

struct op {
    pthread_mutex_t lock;
    int rows, columns, type, version;
};

struct op *op;
int sink;

static void forward(void) {
    pthread_mutex_lock(&op->lock);
    sink += op->rows;    // cause
    sink += op->columns; // cause
    sink += op->type;    // cause
    op->version++;       // cause
    pthread_mutex_unlock(&op->lock);
}

static void reset(void) {
    op->rows = 1;    // cause
    op->columns = 2; // cause
    op->type = 3;    // cause
    op->version++;   // cause
}

int main(void) {
    op = calloc(1, sizeof *op);
    run_racing(forward, reset);
}
