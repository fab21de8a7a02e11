/* Every way to share out a loop gives each iteration to one member, for many sizes and teams. */
#include <assert.h>
#include <limits.h>
#include <omp.h>
#include <string.h>

enum { MOST = 23 };

static int visits[MOST], trail[MOST], grid[6][5];

static void expect_each_once(int count) {
    for (int i = 0; i < MOST; i++)
        assert(visits[i] == (i < count));
    memset(visits, 0, sizeof visits);
}

#define PRAGMA(text) _Pragma(#text)

/* Up and down, with a narrow index and with one beyond any long, and in order. */
#define TRY(...)                                                                                   \
    do {                                                                                           \
        int last = -1, seen = 0;                                                                   \
        PRAGMA(omp parallel for schedule(__VA_ARGS__) lastprivate(last))                           \
        for (int i = -7; i < 3 * count - 7; i += 3)                                                \
            visits[last = (i + 7) / 3]++;                                                          \
        expect_each_once(count);                                                                   \
        assert(count == 0 || last == count - 1);                                                   \
        PRAGMA(omp parallel for schedule(__VA_ARGS__))                                             \
        for (unsigned long long i = ULLONG_MAX; i > ULLONG_MAX - (unsigned)count; i--)             \
            visits[ULLONG_MAX - i]++;                                                              \
        expect_each_once(count);                                                                   \
        PRAGMA(omp parallel for schedule(__VA_ARGS__) ordered)                                     \
        for (long i = 0; i < count; i++)                                                           \
            if (i % 4 != 1) {                                                                      \
                PRAGMA(omp ordered)                                                                \
                trail[seen++] = (int)i;                                                            \
            }                                                                                      \
        for (int i = 1; i < seen; i++)                                                             \
            assert(trail[i] > trail[i - 1]);                                                       \
    } while (0)

static void try_schedules(int count, int chunk) {
    TRY(static);
    TRY(static, chunk);
    TRY(dynamic, chunk);
    TRY(monotonic : dynamic);
    TRY(guided, chunk);
    TRY(auto);
    omp_set_schedule((omp_sched_t)(1 + count % 4), chunk);
    TRY(runtime);
}

/* A member may be several loops ahead of another. */
static void run_ahead(void) {
#pragma omp parallel
    for (int round = 0; round < 5; round++) {
#pragma omp for schedule(dynamic) collapse(2) nowait
        for (int i = 0; i < 2; i++)
            for (int j = 0; j < 2; j++)
                visits[4 * round + 2 * i + j]++;
    }
    expect_each_once(20);
#pragma omp parallel for schedule(dynamic, 2)
    for (int i = 0; i < MOST; i++)
        visits[i]++;
    expect_each_once(MOST);
}

static void run_wavefront(void) {
#pragma omp parallel for ordered(2) schedule(static, 1)
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 5; j++) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
            grid[i][j] = i && j ? grid[i - 1][j] + grid[i][j - 1] : 1;
#pragma omp ordered depend(source)
        }
    assert(grid[5][4] == 126);
}

static void run_sections(void) {
    int product = 1;
    double total = 0;
#pragma omp parallel sections reduction(* : product) reduction(max : total)
    {
#pragma omp section
        product *= 2;
#pragma omp section
        product *= 3;
#pragma omp section
        total = 7;
    }
    assert(product == 6 && total == 7);
}

static void run_scan(void) {
    int sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < 9; i++) {
        sum += i;
#pragma omp scan inclusive(sum)
        trail[i] = sum;
    }
    assert(trail[4] == 10 && trail[8] == 36);
}

int main(void) {
    for (int count = 0; count <= MOST; count += count < 5 ? 1 : 9) {
        omp_set_num_threads(1 + count % 5);
        try_schedules(count, 1 + count % 3);
    }
    run_ahead();
    run_wavefront();
    run_sections();
    run_scan();
    return 0;
}
