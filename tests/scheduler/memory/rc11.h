/* The outcomes of a litmus test by the axioms of RC11 (Lahav, Vafeiadis, Kang, Hur and Dreyer,
 * "Repairing sequential consistency in C/C++11", PLDI 2017). It shares no code with the library. */
#ifndef RB_TESTS_RC11_H
#define RB_TESTS_RC11_H

#include "tests/scheduler/memory/litmus.h"

#include <glib.h>

/* What an outcome asks of racebench. One with several executions has the highest of theirs. */
enum rc11_class {
    RC11_FORBIDDEN,
    RC11_REORDERS_STORES,  /* allowed, but program order, reads and the order of stores form a cycle
                            */
    RC11_REORDERS_SEQ_CST, /* they do with the order of seq_cst operations, as C++20 has that */
    RC11_NEEDS_STALE_LOAD, /* these two must be produced */
    RC11_SEQUENTIAL,
    RC11_CLASSES
};

/* Outcome -> rc11_class. The caller frees it. */
GHashTable *rc11_outcomes(const struct litmus *test);

#endif
