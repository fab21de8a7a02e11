/* Tasks run once each, and in the orders that they ask for. */
#include <assert.h>
#include <omp.h>

enum { CELLS = 5, STEPS = 40, MORE_THAN_A_QUEUE = 300 };

static int fibonacci(int n) {
    if (n < 2)
        return n;
    int first, second;
#pragma omp task shared(first) untied final(n < 4)
    first = fibonacci(n - 1);
#pragma omp task shared(second) if (n % 2)
    second = fibonacci(n - 2);
#pragma omp taskwait
    return first + second;
}

/* A drawn graph of tasks must compute what the same steps do one after another. */
static void run_graph(void) {
    unsigned cells[CELLS] = {1, 2, 3, 4, 5}, expected[CELLS] = {1, 2, 3, 4, 5}, state = 7;
    for (int step = 0; step < STEPS; step++) {
        state = state * 1103515245 + 12345;
        unsigned from = (state >> 8) % CELLS, to = (state >> 16) % CELLS;
        if (state >> 30 == 0) {
            expected[to] += (unsigned)step;
#pragma omp task shared(cells) depend(mutexinoutset : cells[to])
            cells[to] += (unsigned)step;
        } else {
            expected[to] = 3 * expected[to] + expected[from];
#pragma omp task shared(cells) depend(in : cells[from]) depend(inout : cells[to]) if (step % 7)
            cells[to] = 3 * cells[to] + cells[from];
        }
    }
#pragma omp taskwait depend(in : cells[0])
    assert(cells[0] == expected[0]);
#pragma omp taskwait
    for (int i = 0; i < CELLS; i++)
        assert(cells[i] == expected[i]);
}

static void run_group(void) {
    int grandchild = 0, sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
    {
#pragma omp task shared(grandchild) untied
        {
#pragma omp task shared(grandchild)
            grandchild = 1;
#pragma omp taskyield
        }
        for (int i = 1; i <= 4; i++) {
#pragma omp task in_reduction(+ : sum)
            sum += i;
        }
    }
    assert(grandchild == 1 && sum == 10);
}

static void run_taskloops(void) {
    static int visits[MORE_THAN_A_QUEUE];
    int sum = 0, last = 0;
#pragma omp taskloop num_tasks(MORE_THAN_A_QUEUE)
    for (int i = 0; i < MORE_THAN_A_QUEUE; i++)
        visits[i]++;
#pragma omp taskloop grainsize(70) reduction(+ : sum) lastprivate(last)
    for (int i = MORE_THAN_A_QUEUE - 1; i >= 0; i--)
        sum += visits[last = i];
    assert(sum == MORE_THAN_A_QUEUE && last == 0);
    for (int i = 0; i < MORE_THAN_A_QUEUE; i++) {
#pragma omp task shared(last) depend(inout : last)
        last += last == i;
    }
#pragma omp taskwait
    assert(last == MORE_THAN_A_QUEUE);
}

int main(void) {
    int total = 0, late = 0;
#pragma omp parallel
#pragma omp single nowait
    {
        assert(fibonacci(7) == 13);
        run_graph();
        run_group();
        run_taskloops();
#pragma omp task
        late = 1;
    }
#pragma omp parallel num_threads(3) reduction(task, + : total)
    {
#pragma omp task in_reduction(+ : total)
        total += 2;
    }
    assert(late == 1 && total == 6 && fibonacci(5) == 5);
    return 0;
}
