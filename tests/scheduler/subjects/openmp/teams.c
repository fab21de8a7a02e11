/* Teams within teams, what their members keep, and their locks. It takes the size of a team. */
#include <assert.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

static int kept = 5;
#pragma omp threadprivate(kept)

static void *count_members(void *count) {
#pragma omp parallel
#pragma omp atomic
    ++*(int *)count;
    return NULL;
}

static void nest(void) {
    int seen[2][3] = {{0}};
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(3)
    {
        seen[omp_get_ancestor_thread_num(1)][omp_get_thread_num()]++;
#pragma omp parallel
        assert(omp_get_num_threads() == 1 && omp_get_level() == 3 && omp_get_active_level() == 2 &&
               omp_get_team_size(2) == 3 && omp_in_parallel());
    }
    for (int i = 0; i < 6; i++)
        assert(seen[i / 3][i % 3] == 1);
#pragma omp parallel if (seen[0][0] == 0) num_threads(2)
    assert(omp_get_num_threads() == 1 && !omp_in_parallel());
}

/* It shares more variables than there are registers for arguments. */
static void keep(void) {
    int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7;
#pragma omp parallel copyin(kept)
    kept += omp_get_thread_num();
#pragma omp parallel
    {
        int told = 0;
#pragma omp single copyprivate(told)
        told = a + b + c + d + e + f + g;
        assert(kept == 5 + omp_get_thread_num() && told == 28);
#pragma omp master
        assert(omp_get_thread_num() == 0);
    }
}

static void lock(int size) {
    omp_lock_t simple;
    omp_nest_lock_t nestable;
    int first = 0, second = 0;
    omp_init_lock(&simple);
    omp_init_nest_lock(&nestable);
#pragma omp parallel
    {
        if (!omp_test_lock(&simple))
            omp_set_lock(&simple);
        first++;
        omp_unset_lock(&simple);
        omp_set_nest_lock(&nestable);
        assert(omp_test_nest_lock(&nestable) == 2);
        omp_unset_nest_lock(&nestable);
        second++;
        omp_unset_nest_lock(&nestable);
    }
    omp_destroy_lock(&simple);
    omp_destroy_nest_lock(&nestable);
    assert(first == size && second == size);
}

static void offload(void) {
    int squares[10], teams[2] = {0}, sum = 0, offsets[2] = {1, 2};
#pragma omp target teams distribute parallel for map(from : squares) firstprivate(offsets)         \
    map(tofrom : sum) reduction(+ : sum) num_teams(2) thread_limit(2)
    for (int i = 0; i < 10; i++)
        sum += squares[i] = i * i + offsets[0];
#pragma omp target nowait depend(out : sum) map(tofrom : sum)
    sum += omp_is_initial_device();
#pragma omp taskwait
#pragma omp teams num_teams(2)
    teams[omp_get_team_num()] = omp_get_num_teams();
    assert(sum == 296 && squares[9] == 82 && teams[0] == 2 && teams[1] == 2);
}

static void limit(void) {
    int threads = 0;
#pragma omp teams num_teams(1) thread_limit(2)
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
#pragma omp atomic
    threads++;
    assert(threads >= 1 && threads <= 2);
#ifndef __clang__ /* which does not know this clause before 17 */
#pragma omp target thread_limit(2) map(from : threads)
#pragma omp parallel num_threads(3)
#pragma omp single
    threads = omp_get_num_threads();
    assert(threads == 2);
#endif
}

static void set_and_get(void) {
    omp_sched_t kind;
    int chunk;
    omp_set_schedule(omp_sched_guided | omp_sched_monotonic, 3);
    omp_get_schedule(&kind, &chunk);
    assert(kind == (omp_sched_guided | omp_sched_monotonic) && chunk == 3);
    int *memory = omp_calloc(2, sizeof *memory, omp_default_mem_alloc);
    memory[1] = 7;
    memory = omp_realloc(memory, 9 * sizeof *memory, omp_default_mem_alloc, omp_default_mem_alloc);
    assert(memory[0] == 0 && memory[1] == 7);
    omp_free(memory, omp_default_mem_alloc);
}

int main(int argc, char **argv) {
    int size = (int)strtol(argv[argc - 1], NULL, 10), mine = 0, theirs = 0;
    double start = omp_get_wtime();
    pthread_t other;
    pthread_create(&other, NULL, count_members, &theirs);
    count_members(&mine);
    pthread_join(other, NULL);
    assert(mine == size && theirs == size && omp_get_max_threads() == size);
    keep();
    lock(size);
    offload();
    nest();
    limit();
    set_and_get();
    assert(omp_get_wtime() > start);
    return 0;
}
