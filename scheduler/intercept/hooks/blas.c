/* The matrix products of BLAS and oneDNN. Their kernels are prebuilt, but their arguments say which
 * rows they read and write. The call itself stays scheduled, since it may wait for a pool. */
#include "scheduler/intercept/hooks/redirect.h"

enum { COLUMN_MAJOR = 102, TRANSPOSED = 112, CONJUGATE_TRANSPOSED = 113 };

/* `count` rows as they lie in memory, each of `length` elements and `stride` after the last. */
struct operand {
    const char *start;
    long count, length, stride;
};

struct product {
    const char *name;
    uintptr_t caller;
    struct operand operands[3]; /* the last is written */
    long element_sizes[3];
};

static struct operand matrix(const void *start, long rows, long columns, long stride,
                             bool by_columns) {
    return (struct operand){start, by_columns ? columns : rows, by_columns ? rows : columns,
                            stride};
}

static struct operand vector(const void *start, long count, long step) {
    return (struct operand){start, count, 1, step < 0 ? -step : step};
}

/* The scheduler is told each operand as one range, and the detector each row. */
static void declare(struct product product) {
    struct rb_range ranges[RB_COUNT(product.operands)];
    for (size_t i = 0; i < RB_COUNT(ranges); i++) {
        struct operand *operand = &product.operands[i];
        if (operand->count < 0 || operand->length < 0 || operand->stride < operand->length)
            return; /* The library refuses that call. */
        if (operand->stride == operand->length || operand->length == 0 || operand->count == 0)
            *operand = (struct operand){operand->start, 1, operand->count * operand->length, 0};
        long elements = (operand->count - 1) * operand->stride + operand->length;
        ranges[i] = (struct rb_range){operand->start, (size_t)(elements * product.element_sizes[i]),
                                      i == RB_COUNT(ranges) - 1};
    }
    if (!ranges[RB_COUNT(ranges) - 1].size || !rb_sees_calls_from(product.caller))
        return;
    struct rb_thread *self = rb_self;
    if (self)
        rb_opaque_step(self, product.name, ranges, RB_COUNT(ranges), rb_site_at(product.caller));
    for (size_t i = 0; i < RB_COUNT(ranges); i++) {
        struct operand operand = product.operands[i];
        size_t size = (size_t)(operand.length * product.element_sizes[i]);
        unsigned flags = ranges[i].written ? RB_WRITES : 0;
        for (long row = 0; row < operand.count; row++) {
            const char *start = operand.start + row * operand.stride * product.element_sizes[i];
            if (self)
                rb_detect_range(self, (uintptr_t)start, size, flags, self->next.site);
            else
                rb_hidden_access(start, size, flags, product.caller);
        }
    }
    if (self)
        self->next.range_count = 0;
}

/* `flips_a` says whether A lies the other way round from C, and `by_columns` how C does. */
#define GEMM(name, by_columns, flips_a, flips_b, m, n, k, lda, ldb, ldc, ...)                      \
    declare((struct product){#name,                                                                \
                             RB_CALLER_ADDRESS,                                                    \
                             {matrix(a, m, k, lda, (by_columns) != (flips_a)),                     \
                              matrix(b, k, n, ldb, (by_columns) != (flips_b)),                     \
                              matrix(c, m, n, ldc, by_columns)},                                   \
                             {__VA_ARGS__}})

#define GEMV(name, by_columns, flips, m, n, lda, step_x, step_y, size)                             \
    declare((struct product){#name,                                                                \
                             RB_CALLER_ADDRESS,                                                    \
                             {matrix(a, m, n, lda, by_columns),                                    \
                              vector(x, (flips) ? (m) : (n), step_x),                              \
                              vector(y, (flips) ? (n) : (m), step_y)},                             \
                             {size, size, size}})

static bool code_flips(int code) {
    return code == TRANSPOSED || code == CONJUGATE_TRANSPOSED;
}

static bool letter_flips(char letter) {
    return letter != 'N' && letter != 'n';
}

/* Sizes are passed on in 64 bits and read in 32, which suits a library built for either. */
#define BLAS(letter, scalar, size)                                                                 \
    RB_REDIRECT(void, cblas_##letter##gemm, int order, int ta, int tb, long m, long n, long k,     \
                scalar alpha, const void *a, long lda, const void *b, long ldb, scalar beta,       \
                void *c, long ldc) {                                                               \
        GEMM(cblas_##letter##gemm, order == COLUMN_MAJOR, code_flips(ta), code_flips(tb), (int)m,  \
             (int)n, (int)k, (int)lda, (int)ldb, (int)ldc, size, size, size);                      \
        RB_ORIGINAL(cblas_##letter##gemm)                                                          \
        (order, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);                             \
    }                                                                                              \
    RB_REDIRECT(void, cblas_##letter##gemv, int order, int ta, long m, long n, scalar alpha,       \
                const void *a, long lda, const void *x, long step_x, scalar beta, void *y,         \
                long step_y) {                                                                     \
        GEMV(cblas_##letter##gemv, order == COLUMN_MAJOR, code_flips(ta), (int)m, (int)n,          \
             (int)lda, (int)step_x, (int)step_y, size);                                            \
        RB_ORIGINAL(cblas_##letter##gemv)                                                          \
        (order, ta, m, n, alpha, a, lda, x, step_x, beta, y, step_y);                              \
    }                                                                                              \
    RB_REDIRECT(void, letter##gemm_, char *ta, char *tb, int *m, int *n, int *k, void *alpha,      \
                void *a, int *lda, void *b, int *ldb, void *beta, void *c, int *ldc,               \
                size_t length_a, size_t length_b) {                                                \
        GEMM(letter##gemm, true, letter_flips(*ta), letter_flips(*tb), *m, *n, *k, *lda, *ldb,     \
             *ldc, size, size, size);                                                              \
        RB_ORIGINAL(letter##gemm_)                                                                 \
        (ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, length_a, length_b);                \
    }                                                                                              \
    RB_REDIRECT(void, letter##gemv_, char *ta, int *m, int *n, void *alpha, void *a, int *lda,     \
                void *x, int *step_x, void *beta, void *y, int *step_y, size_t length_a) {         \
        GEMV(letter##gemv, true, letter_flips(*ta), *m, *n, *lda, *step_x, *step_y, size);         \
        RB_ORIGINAL(letter##gemv_)(ta, m, n, alpha, a, lda, x, step_x, beta, y, step_y, length_a); \
    }

BLAS(s, float, 4)
BLAS(d, double, 8)
BLAS(c, const void *, 8)
BLAS(z, const void *, 16)

RB_REDIRECT(int, dnnl_sgemm, char ta, char tb, long m, long n, long k, float alpha, const float *a,
            long lda, const float *b, long ldb, float beta, float *c, long ldc) {
    GEMM(dnnl_sgemm, false, letter_flips(ta), letter_flips(tb), m, n, k, lda, ldb, ldc, sizeof *a,
         sizeof *b, sizeof *c);
    return RB_ORIGINAL(dnnl_sgemm)(ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

#define INTEGER_GEMM(name)                                                                         \
    RB_REDIRECT(int, name, char ta, char tb, char offsets, long m, long n, long k, float alpha,    \
                const int8_t *a, long lda, long a_zero, const int8_t *b, long ldb, long b_zero,    \
                float beta, int32_t *c, long ldc, const int32_t *c_zeros) {                        \
        GEMM(name, false, letter_flips(ta), letter_flips(tb), m, n, k, lda, ldb, ldc, sizeof *a,   \
             sizeof *b, sizeof *c);                                                                \
        return RB_ORIGINAL(name)(ta, tb, offsets, m, n, k, alpha, a, lda, a_zero, b, ldb, b_zero,  \
                                 beta, c, ldc, c_zeros);                                           \
    }

INTEGER_GEMM(dnnl_gemm_u8s8s32)
INTEGER_GEMM(dnnl_gemm_s8s8s32)
