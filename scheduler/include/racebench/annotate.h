/* Annotations for library code: names, calls that no compiler instruments, and memory pools.
 *
 * Under 'racebench cc' they inform the scheduler and the detectors. Under plain
 * -fsanitize=thread, opaque calls inform ThreadSanitizer. In any other build they compile to
 * nothing. All may be called from any thread.
 */
#ifndef RACEBENCH_ANNOTATE_H
#define RACEBENCH_ANNOTATE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Memory that an opaque call reads, or writes. */
struct rb_range {
    const void *start;
    size_t size;
    bool written;
};

#if defined(__SANITIZE_THREAD__)
#define RB_THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define RB_THREAD_SANITIZER 1
#endif
#endif

#ifdef RACEBENCH

/* Names the calling thread, or a buffer, in reports. The name is copied. */
void rb_name_thread(const char *name);
void rb_name_buffer(const void *start, size_t size, const char *name);

/* Says what the calling thread is working on, such as a job of a pool, until the next call; NULL is
 * nothing. A report then names that beside the thread's part. The name is copied. */
void rb_name_task(const char *name);

/* Brackets a call into code that is not instrumented, such as a generated kernel. The call runs as
 * one step that touches exactly `ranges`; what it locks inside orders nothing. It must not wait
 * for another thread. `name` is a string literal. Brackets nest. If it writes past the end of a
 * heap block that it declared, that is a heap-overflow with this name. */
void rb_opaque_begin(const char *name, const struct rb_range *ranges, size_t count);
void rb_opaque_end(void);

/* A pool hands out `block`, of which the caller asked for `size` of `capacity` bytes, or takes it
 * back. An access past `size` is a heap-overflow; one to a block that was given back is a
 * use-after-free. The block comes from malloc or its kin and is aligned to 8 bytes. The bytes past
 * `size` are racebench's meanwhile, and may come back as zeros. */
void rb_pool_take(const void *block, size_t size, size_t capacity);
void rb_pool_give(const void *block, size_t capacity);

#else

#define rb_name_thread(name) ((void)sizeof(name))
#define rb_name_task(name) ((void)sizeof(name))
#define rb_name_buffer(start, size, name)                                                          \
    ((void)sizeof(start), (void)sizeof(size), (void)sizeof(name))
#define rb_pool_take(block, size, capacity)                                                        \
    ((void)sizeof(block), (void)sizeof(size), (void)sizeof(capacity))
#define rb_pool_give(block, capacity) ((void)sizeof(block), (void)sizeof(capacity))

#ifdef RB_THREAD_SANITIZER

/* NOLINTBEGIN(bugprone-reserved-identifier): ThreadSanitizer's own names */
void __tsan_read_range(void *start, size_t size);
void __tsan_write_range(void *start, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */
void AnnotateIgnoreSyncBegin(const char *file, int line);
void AnnotateIgnoreSyncEnd(const char *file, int line);

static inline void rb_opaque_begin(const char *name, const struct rb_range *ranges, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].written)
            __tsan_write_range((void *)ranges[i].start, ranges[i].size);
        else
            __tsan_read_range((void *)ranges[i].start, ranges[i].size);
    }
    AnnotateIgnoreSyncBegin(name, 0);
}

static inline void rb_opaque_end(void) {
    AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
}

#else

#define rb_opaque_begin(name, ranges, count) ((void)sizeof(name), (void)(ranges), (void)(count))
#define rb_opaque_end() ((void)0)

#endif
#endif

#ifdef __cplusplus
}
#endif

#endif
