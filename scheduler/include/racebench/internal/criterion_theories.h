/* Runs a Criterion theory without Criterion's runner; see criterion_inside.h. */
#ifndef RACEBENCH_INTERNAL_CRITERION_THEORIES_H
#define RACEBENCH_INTERNAL_CRITERION_THEORIES_H

#include <criterion/theories.h>
#include <racebench/internal/criterion_inside.h>
#include <setjmp.h>

/* x86-64 passes this many of each in registers, and a function ignores those that it lacks. */
enum { RB_THEORY_INTEGERS = 6, RB_THEORY_REALS = 8 };
typedef void rb_theory(long, long, long, long, long, long, double, double, double, double, double,
                       double, double, double);

/* NOLINTNEXTLINE(misc-definitions-in-headers): it is weak */
__attribute__((weak)) jmp_buf rb_theory_round;

/* Calls the theory with the combination of points that has that number. */
static inline void rb_theory_try(const struct criterion_datapoints *all, size_t count, size_t round,
                                 void (*theory)(void)) {
    long n[RB_THEORY_INTEGERS] = {0};
    double x[RB_THEORY_REALS] = {0};
    size_t integers = 0, reals = 0;
    for (const struct criterion_datapoints *points = all; points < all + count; points++) {
        const char *type = points->name;
        bool is_real = (strstr(type, "float") || strstr(type, "double")) && !strchr(type, '*');
        if (points->size > sizeof(long) ||
            (is_real ? reals == RB_THEORY_REALS : integers == RB_THEORY_INTEGERS))
            rb_criterion_skip("the theory's parameters do not fit in registers");
        void *place = is_real ? (void *)&x[reals++] : (void *)&n[integers++];
        memcpy(place, (char *)points->arr + round % points->len * points->size, points->size);
        round /= points->len;
        /* clang counts on the caller to widen a small integer by its sign. */
        if (points->size < sizeof(int) && !strstr(type, "unsigned") && !strstr(type, "uint"))
            *(long *)place =
                points->size == 1 ? (long)(int8_t)n[integers - 1] : (long)(int16_t)n[integers - 1];
    }
    if (setjmp(rb_theory_round) == 0)
        ((rb_theory *)theory)(n[0], n[1], n[2], n[3], n[4], n[5], x[0], x[1], x[2], x[3], x[4],
                              x[5], x[6], x[7]);
}

static inline void rb_theory_run(const struct criterion_datapoints *all, size_t count,
                                 void (*theory)(void)) {
    size_t rounds = 1;
    for (size_t i = 0; i < count; i++)
        rounds *= all[i].len;
    for (size_t round = 0; round < rounds; round++)
        rb_theory_try(all, count, round, theory);
}

#define cr_theory_main(all, count, theory)                                                         \
    RB_CRITERION_EITHER(rb_theory_run(all, count, theory), cr_theory_main(all, count, theory))
#define cr_theory_abort() RB_CRITERION_EITHER(longjmp(rb_theory_round, 1), cr_theory_abort())

#endif
