/* A C library that lays out its objects in another way is refused by name, or else followed. */
#include "tests/support/support.h"

TestSuite(layout, .init = rb_test_enter, .fini = rb_test_leave);

/* Builds the program with `definition` in the place of glibc's own. */
static const char *build_with(const char *definition) {
    const char *source =
        rb_test_write("other.c", rb_test_format("#include <pthread.h>\n#include <semaphore.h>\n"
                                                "#include <string.h>\n%s\n",
                                                definition));
    rb_test_expect(0, rb_test_start(WORDS("cc", "-shared", "-fPIC", source, "-o", "other.so")));
    return BUILD("tests/programs/newer/monotonic_condition.c", "-Wl,--no-as-needed", "./other.so");
}

Test(layout, an_unknown_layout_is_refused_with_its_type) {
    static const char *const cases[][2] = {
        {"pthread_mutex_t", "int pthread_mutex_destroy(pthread_mutex_t *m) { return 0; }"},
        {"pthread_cond_t", "int pthread_cond_destroy(pthread_cond_t *c) { return 0; }"},
        {"pthread_rwlock_t", "int pthread_rwlock_wrlock(pthread_rwlock_t *l) {"
                             "  memset(l, 2, sizeof *l); return 0; }"},
        {"pthread_barrier_t", "int pthread_barrier_init(pthread_barrier_t *b,"
                              "  const pthread_barrierattr_t *a, unsigned count) {"
                              "  *(unsigned *)b = count; return 0; }"},
        {"sem_t", "int sem_init(sem_t *s, int shared, unsigned value) {"
                  "  *(long *)s = 2 * value; return 0; }"},
        {"pthread_spinlock_t",
         "int pthread_spin_init(pthread_spinlock_t *l, int shared) { return *l = 0; }"},
        {"pthread_once_t",
         "int pthread_once(pthread_once_t *o, void (*f)(void)) { f(); *o = 1; return 0; }"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        rb_test_contains(RACEBENCH(3, "run", build_with(cases[i][1]))->err,
                         rb_test_format("lays out %s in a way", cases[i][0]));
}

Test(layout, a_condition_variable_may_keep_its_clock_anywhere) {
    const char *program =
        build_with("int pthread_cond_init(pthread_cond_t *c, const pthread_condattr_t *a) {"
                   "  memset(c, 0, sizeof *c); ((char *)c)[5] = a ? 64 : 0; return 0; }");
    cr_assert_eq(rb_test_number(REPORT(0, "run", "--seeds", "100", program), "schedules"), 100);
}
