/* A correct use of the prebuilt libpthreadpool, whose atomics cannot be seen. In the faulty twin,
 * tasks race with each other. */
#include <assert.h>
#include <pthreadpool.h>

static void square(void *table, size_t i) {
    ((size_t *)table)[i] = i * i;
#ifdef FAULTY
    static volatile size_t sum;
    sum += i;
#endif
}

int main(void) {
    size_t squares[4] = {0};
    pthreadpool_t pool = pthreadpool_create(2);
    pthreadpool_parallelize_1d(pool, square, squares, 4, 0);
    assert(squares[3] == 9);
    pthreadpool_destroy(pool);
}
