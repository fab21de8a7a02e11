/* How calls of OpenMP arrive. A program links with its own OpenMP library, and runs on that unless
 * it is controlled. Then each of that library's entry points is overwritten with a jump to ours, or
 * with a refusal, which also serves prebuilt callers and dlsym. */
#ifndef RB_INTERCEPT_OPENMP_ENTRY_H
#define RB_INTERCEPT_OPENMP_ENTRY_H

#include "scheduler/intercept/intercept.h"

/* Does that if the module is libgomp, libomp or Intel's. Returns whether it is. */
bool rb_take_over_openmp(const struct rb_module *module);

/* The site of the innermost region that the calling thread shares with others, or 0. */
rb_site rb_shared_region(void);

struct rb_omp_entry {
    const char *names; /* with a space between any two */
    void *function;
} __attribute__((aligned(16)));

#define RB_OPENMP_ENTRY(variable, names, function)                                                 \
    static const struct rb_omp_entry variable                                                      \
        __attribute__((section("rb_openmp"), used)) = {names, (void *)(function)}

/* Defines an entry point. It need not name the last parameters, if it has no use for them. */
#define RB_OPENMP(type, name, ...)                                                                 \
    static type ours_##name(__VA_ARGS__);                                                          \
    RB_OPENMP_ENTRY(entry_##name, #name, ours_##name);                                             \
    static type ours_##name(__VA_ARGS__)

#define RB_OPENMP_ALIASES(name, aliases) RB_OPENMP_ENTRY(aliases_##name, aliases, ours_##name)

/* Entry points that have nothing to do but to return 0, if anything. */
#define RB_OPENMP_NO_EFFECT(label, names) RB_OPENMP_ENTRY(no_effect_##label, names, rb_omp_nothing)
long rb_omp_nothing(void);

__attribute__((noreturn)) void rb_omp_refuse(const char *feature, rb_site site);

#endif
