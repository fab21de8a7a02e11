/* The call that has made a task is also on the stack of the member that ends it, further up. */
#include <assert.h>

enum { BRANCHES = 4 };

static int count_leaves(int depth, int is_root) {
    if (depth == 0)
        return 1;
    int leaves[BRANCHES], sum = 0;
    for (int i = 0; i < BRANCHES; i++) {
#pragma omp task shared(leaves) if (!is_root)
        leaves[i] = count_leaves(depth - 1, 0);
    }
#pragma omp taskwait
    for (int i = 0; i < BRANCHES; i++)
        sum += leaves[i];
    return sum;
}

int main(void) {
#pragma omp parallel
#pragma omp single
    assert(count_leaves(2, 1) == BRANCHES * BRANCHES);
    return 0;
}
