/* Stands before the header that all x86 intrinsics include. gcc's ThreadSanitizer pass does not
 * look into the builtins behind them, so each that accesses memory becomes a macro that first says
 * which. Under clang the plug-in does that. */
#pragma GCC system_header

#if !defined(__clang__) && !defined(RACEBENCH_SHIM_MMINTRIN_H)
#define RACEBENCH_SHIM_MMINTRIN_H

/* The address, the size of a lane, a bit for each lane, and whether they are written. */
void rb_shim_lanes(const volatile void *, unsigned long, unsigned long long,
                   int) __asm__("__tsan_rb_lanes");

#define RB_LANE_COUNT(v) (sizeof(v) / sizeof((v)[0]))
#define RB_LOW_BITS(count) ((count) < 64 ? (1ULL << (count) % 64) - 1 : ~0ULL)
#define RB_BITS(mask) ((unsigned long long)(mask))
/* The same from a mask of signs. */
#define RB_SIGNS(mask)                                                                             \
    __extension__({                                                                                \
        typedef signed char rb_bytes_ __attribute__((__vector_size__(sizeof(mask))));              \
        unsigned long long rb_signs_ = 0;                                                          \
        unsigned long rb_at_ = sizeof(mask);                                                       \
        for (; rb_at_ > 0; rb_at_ -= sizeof((mask)[0]))                                            \
            rb_signs_ = 2 * rb_signs_ + (((rb_bytes_)(mask))[rb_at_ - 1] < 0);                     \
        rb_signs_;                                                                                 \
    })
#define RB_LANES(p, v, bits, writes)                                                               \
    rb_shim_lanes(p, sizeof((v)[0]), (bits)&RB_LOW_BITS(RB_LANE_COUNT(v)), writes)

/* Each shape takes the builtin, a constant of its row in the list, and the builtin's arguments.
 * These are used only in gcc's inline functions, whose arguments can be evaluated twice. */
#define RB_WHOLE(builtin, size, p) (rb_shim_lanes(p, size, 1, 0), builtin(p))
#define RB_LOAD(builtin, writes, p) (rb_shim_lanes(p, sizeof *(p), 1, writes), builtin(p))
#define RB_HALF_LOAD(builtin, writes, v, p)                                                        \
    (rb_shim_lanes(p, sizeof *(p), 1, writes), builtin(v, p))
#define RB_STORE(builtin, writes, p, v) (rb_shim_lanes(p, sizeof *(p), 1, writes), builtin(p, v))
#define RB_STREAM(builtin, writes, p, v) (rb_shim_lanes(p, sizeof(v), 1, writes), builtin(p, v))
#define RB_SIGNED_LOAD(builtin, writes, p, m) (RB_LANES(p, m, RB_SIGNS(m), writes), builtin(p, m))
#define RB_SIGNED_STORE(builtin, writes, p, m, v)                                                  \
    (RB_LANES(p, m, RB_SIGNS(m), writes), builtin(p, m, v))
#define RB_SIGNED_BYTES(builtin, writes, v, m, p)                                                  \
    (RB_LANES(p, m, RB_SIGNS(m), writes), builtin(v, m, p))
#define RB_MASKED(builtin, writes, p, v, k) (RB_LANES(p, v, RB_BITS(k), writes), builtin(p, v, k))
#define RB_SCALAR(builtin, writes, p, v, k) (RB_LANES(p, v, (k)&1, writes), builtin(p, v, k))
#define RB_PACKED(builtin, writes, p, v, k)                                                        \
    (RB_LANES(p, v, RB_LOW_BITS(__builtin_popcountll((k)&RB_LOW_BITS(RB_LANE_COUNT(v)))), writes), \
     builtin(p, v, k))
#define RB_NARROWED(builtin, size, p, v, k)                                                        \
    (rb_shim_lanes(p, size, (k)&RB_LOW_BITS(RB_LANE_COUNT(v)), 1), builtin(p, v, k))

/* Without optimisation gcc's gathers are macros, so these evaluate each argument once. */
#define RB_INDEXED(to_bits, writes, v, p, indexes, mask, scale, call)                              \
    __extension__({                                                                                \
        __typeof__(v) rb_v_ = (v);                                                                 \
        __typeof__(p) rb_p_ = (p);                                                                 \
        __typeof__(indexes) rb_i_ = (indexes);                                                     \
        __typeof__(mask) rb_m_ = (mask);                                                           \
        unsigned long long rb_bits_ = to_bits(rb_m_);                                              \
        unsigned long rb_lane_ = 0;                                                                \
        for (; rb_lane_ < RB_LANE_COUNT(rb_v_) && rb_lane_ < RB_LANE_COUNT(rb_i_); rb_lane_++)     \
            rb_shim_lanes((const char *)rb_p_ + (long)rb_i_[rb_lane_] * (scale), sizeof rb_v_[0],  \
                          rb_bits_ >> rb_lane_ & 1, writes);                                       \
        call;                                                                                      \
    })
#define RB_GATHER(builtin, to_bits, v, p, indexes, mask, scale)                                    \
    RB_INDEXED(to_bits, 0, v, p, indexes, mask, scale, builtin(rb_v_, rb_p_, rb_i_, rb_m_, scale))
#define RB_SCATTER(builtin, to_bits, p, mask, indexes, v, scale)                                   \
    RB_INDEXED(to_bits, 1, v, p, indexes, mask, scale, builtin(rb_p_, rb_m_, rb_i_, rb_v_, scale))

#include <racebench_gcc_builtins.h>
#endif

#include_next <mmintrin.h>
