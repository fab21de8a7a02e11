/* Stands before Concurrency Kit's ck_pr.h, whose atomics are inline assembly that no hook sees.
 * It picks the kit's port for compiler builtins, and gives that port atomic loads and stores, as
 * strong as x86's, and the double-width operations that it lacks. */
#ifndef RACEBENCH_SHIM_CK_PR_H
#define RACEBENCH_SHIM_CK_PR_H
#pragma GCC system_header

#undef CK_USE_CC_BUILTINS
#define CK_USE_CC_BUILTINS 1

/* The port must come first, since the rest of ck_pr.h is built on what is replaced below. */
#define CK_PR_H
#include <gcc/ck_pr.h>
#undef CK_PR_H

void rb_ck_see_all_stores(void) __asm__("__tsan_rb_see_all_stores");

#define RB_CK_ACCESSES(name, pointee, type)                                                        \
    static __inline__ type rb_ck_load_##name(const pointee *target) {                              \
        type value;                                                                                \
        rb_ck_see_all_stores();                                                                    \
        __atomic_load((type *)target, &value, __ATOMIC_ACQUIRE);                                   \
        return value;                                                                              \
    }                                                                                              \
    static __inline__ void rb_ck_store_##name(pointee *target, const type value) {                 \
        __atomic_store((type *)target, (type *)&value, __ATOMIC_RELEASE);                          \
    }
RB_CK_ACCESSES(ptr, void, void *)
RB_CK_ACCESSES(char, char, char)
RB_CK_ACCESSES(int, int, int)
RB_CK_ACCESSES(uint, unsigned, unsigned)
RB_CK_ACCESSES(double, double, double)
RB_CK_ACCESSES(8, uint8_t, uint8_t)
RB_CK_ACCESSES(16, uint16_t, uint16_t)
RB_CK_ACCESSES(32, uint32_t, uint32_t)
RB_CK_ACCESSES(64, uint64_t, uint64_t)

#define ck_pr_md_load_ptr rb_ck_load_ptr
#define ck_pr_md_load_char rb_ck_load_char
#define ck_pr_md_load_int rb_ck_load_int
#define ck_pr_md_load_uint rb_ck_load_uint
#define ck_pr_md_load_double rb_ck_load_double
#define ck_pr_md_load_8 rb_ck_load_8
#define ck_pr_md_load_16 rb_ck_load_16
#define ck_pr_md_load_32 rb_ck_load_32
#define ck_pr_md_load_64 rb_ck_load_64
#define ck_pr_md_store_ptr rb_ck_store_ptr
#define ck_pr_md_store_char rb_ck_store_char
#define ck_pr_md_store_int rb_ck_store_int
#define ck_pr_md_store_uint rb_ck_store_uint
#define ck_pr_md_store_double rb_ck_store_double
#define ck_pr_md_store_8 rb_ck_store_8
#define ck_pr_md_store_16 rb_ck_store_16
#define ck_pr_md_store_32 rb_ck_store_32
#define ck_pr_md_store_64 rb_ck_store_64

#define CK_F_PR_LOAD_PTR_2
#define CK_F_PR_LOAD_64_2
#define CK_F_PR_CAS_PTR_2
#define CK_F_PR_CAS_64_2
#define CK_F_PR_CAS_PTR_2_VALUE
#define CK_F_PR_CAS_64_2_VALUE
#define ck_pr_load_64_2 ck_pr_load_ptr_2
#define ck_pr_cas_64_2 ck_pr_cas_ptr_2
#define ck_pr_cas_64_2_value ck_pr_cas_ptr_2_value

static __inline__ void ck_pr_load_ptr_2(const void *target, void *value) {
    __uint128_t pair = __atomic_load_n((const __uint128_t *)target, __ATOMIC_SEQ_CST);
    __builtin_memcpy(value, &pair, sizeof pair);
}

static __inline__ bool ck_pr_cas_ptr_2_value(void *target, void *compare, void *set, void *seen) {
    __uint128_t expected, desired;
    bool swapped;
    __builtin_memcpy(&expected, compare, sizeof expected);
    __builtin_memcpy(&desired, set, sizeof desired);
    swapped = __atomic_compare_exchange_n((__uint128_t *)target, &expected, desired, 0,
                                          __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    __builtin_memcpy(seen, &expected, sizeof expected);
    return swapped;
}

static __inline__ bool ck_pr_cas_ptr_2(void *target, void *compare, void *set) {
    __uint128_t seen;
    return ck_pr_cas_ptr_2_value(target, compare, set, &seen);
}

#include_next <ck_pr.h>

#endif
