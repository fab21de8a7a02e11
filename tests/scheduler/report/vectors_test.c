/* Each vector instruction is checked for exactly the bytes that it touches, under both compilers.
 */
#include "tests/support/support.h"

#include <stdio.h>

TestSuite(vectors, .init = rb_test_enter, .fini = rb_test_leave);

static const struct use {
    const char *flag; /* for the compiler, and from its third character on the CPU's feature */
    const char *statement;
    int touched, spared; /* indexes of `data` */
} uses[] = {
    {"-mavx2", "sink = _mm256_loadu_ps(data)[7];", 7, 8},
    {"-mavx2", "_mm256_stream_ps(data, _mm256_set1_ps(1));", 7, 8},
    {"-mavx2", "sink = _mm256_maskload_ps(data, _mm256_set_epi32(0, 0, 0, 0, 0, on, 0, 0))[2];", 2,
     1},
    {"-mavx2", "_mm_maskstore_ps(data, _mm_set_epi32(on, 0, 0, 0), _mm_set1_ps(1));", 3, 2},
    {"-mavx2", "sink = _mm_i32gather_ps(data, _mm_set_epi32(30, 20, 9, -on), 4)[1];", 9, 10},
    {"-mavx512f", "_mm512_mask_storeu_ps(data, on & 0x800, _mm512_set1_ps(1));", 11, 10},
    {"-mavx512f", "_mm512_mask_compressstoreu_ps(data, on & 0xa000, _mm512_set1_ps(1));", 1, 2},
    {"-mavx512f", "_mm512_i32scatter_ps(data, _mm512_set1_epi32(-20 * on), _mm512_set1_ps(1), 4);",
     20, 0},
};

/* Another thread writes the element that the program's argument names. */
static const char *program_of(const struct use *use) {
    const char *source = rb_test_format(
        "#include \"%s\"\n#include <immintrin.h>\n#include <stdlib.h>\n"
        "_Alignas(64) float data[32]; volatile float sink; volatile int on = -1; int rival;\n"
        "void use(void) { %s }\n"
        "void disturb(void) { data[rival] = 2; }\n"
        "int main(int argc, char **argv) { rival = atoi(argv[1]); run_both(use, disturb); }\n",
        rb_test_source("tests/programs/both.h"), use->statement);
    return BUILD(rb_test_write("program.c", source), "-O1", use->flag);
}

static void check_uses(void) {
    rb_test_needs("vectors", "vector accesses");
    for (const struct use *use = uses; use < uses + G_N_ELEMENTS(uses); use++) {
        const char *program = program_of(use);
        if (!rb_test_has(use->flag + 2)) {
            fprintf(stderr, "SKIPPED running the vector accesses of %s: this CPU lacks them\n",
                    use->flag);
            continue;
        }
        const json_t *report =
            REPORT(1, "run", "--seeds", "2", program, rb_test_format("%d", use->touched));
        cr_assert_not_null(rb_test_finding(report, "data-race"), "%s", use->statement);
        report = REPORT(0, "run", "--seeds", "2", program, rb_test_format("%d", use->spared));
        cr_assert_str_empty(rb_test_warnings(report), "%s", use->statement);
    }
}

Test(vectors, under_the_usual_compiler) {
    check_uses();
}

Test(vectors, under_gcc) {
    g_setenv("RACEBENCH_CC", "gcc", TRUE);
    check_uses();
}

/* Without the plug-in a program still builds, and its run says what it could not see. */
Test(vectors, those_that_got_no_hook_are_named) {
    rb_test_needs("avx2", "unseen vector accesses");
    const char *source = rb_test_source("tests/programs/kernels/wide_store.c");
    rb_test_expect(
        0, rb_test_start(WORDS("clang", "-c", "-g", "-O1", "-mavx2", "-fsanitize=thread", source)));
    const json_t *report = REPORT(0, "run", "--seeds", "2", BUILD("wide_store.o"));
    rb_test_contains(rb_test_assumption(report, "unseen-accesses"), "wide_store.c:");
}
