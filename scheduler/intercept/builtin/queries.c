/* The rest of ThreadSanitizer's interface: questions, and what has no effect that matters here. */
#include "scheduler/detect/builtin/heap.h"
#include "scheduler/intercept/builtin/annotations.h"

#include <malloc.h>

DEFINE(int, RunningOnValgrind, void) {
    return 0;
}

DEFINE(double, ValgrindSlowdown, void) {
    return 1;
}

DEFINE(const char *, ThreadSanitizerQuery, const char *question) {
    return strcmp(question, "pure_happens_before") == 0 ? "1" : "0";
}

DEFINE(int, __sanitizer_acquire_crash_state, void) {
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;
    return !atomic_flag_test_and_set(&is_taken);
}

/* Names are the command's business. The answer is a list that an empty string ends. */
DEFINE(void, __sanitizer_symbolize_pc, void *address RB_UNUSED, const char *format RB_UNUSED,
       char *names, size_t room) {
    if (room)
        *names = '\0';
}

RB_ALIAS(__sanitizer_symbolize_global, __sanitizer_symbolize_pc);

/* ---- The heap. A program that runs alone has the C library's, which tells less. ---- */

static const struct rb_block *live_block_holding(const void *pointer) {
    uintptr_t address = (uintptr_t)pointer;
    bool is_ours = rb_is_controlled() && address - RB_HEAP_BASE < RB_HEAP_PARTS * RB_HEAP_PART_SIZE;
    const struct rb_block *block = is_ours ? rb_block_near(address) : NULL;
    return block && !block->is_free && address - block->start < RB_MAX(block->size, 1) ? block
                                                                                       : NULL;
}

DEFINE(uintptr_t, __sanitizer_get_allocated_begin, const void *pointer) {
    const struct rb_block *block = live_block_holding(pointer);
    return block ? block->start : 0;
}

DEFINE(int, __sanitizer_get_ownership, const void *pointer) {
    return pointer && (!rb_is_controlled() ||
                       define___sanitizer_get_allocated_begin(pointer) == (uintptr_t)pointer);
}

DEFINE(size_t, __sanitizer_get_allocated_size, void *pointer) {
    return define___sanitizer_get_ownership(pointer) ? malloc_usable_size(pointer) : 0;
}

RB_ALIAS(__sanitizer_get_allocated_size_fast, __sanitizer_get_allocated_size);

DEFINE(size_t, __sanitizer_get_estimated_allocated_size, size_t size) {
    return size;
}

DEFINE(size_t, __sanitizer_get_current_allocated_bytes, void) {
    if (!rb_is_controlled())
        return mallinfo2().uordblks + mallinfo2().hblkhd;
    size_t sum = 0;
    for (enum rb_heap_part part = 0; part < RB_BY_HIDDEN_CODE; part++) {
        struct rb_blocks blocks = rb_blocks_of(part);
        for (const struct rb_block *block = blocks.first; block < blocks.end; block++)
            sum += block->is_free ? 0 : block->size;
    }
    return sum;
}

RB_ALIAS(__sanitizer_get_heap_size, __sanitizer_get_current_allocated_bytes);

DEFINE(const char *, __tsan_locate_address, const void *pointer) {
    return live_block_holding(pointer)            ? "heap"
           : rb_thread_owning((uintptr_t)pointer) ? "stack"
                                                  : "global";
}

/* ---- Those that do nothing, and answer 0: none, or not supported ---- */

static __attribute__((used)) long nothing(void) {
    return 0;
}

#define NO_EFFECT(name) RB_ALIAS(name, nothing);

NO_EFFECT(__tsan_external_register_header)
NO_EFFECT(__tsan_destroy_fiber)
NO_EFFECT(__tsan_set_fiber_name)
NO_EFFECT(__tsan_flush_memory)
NO_EFFECT(__tsan_check_no_mutexes_held)
NO_EFFECT(__tsan_on_thread_idle)
NO_EFFECT(__tsan_get_alloc_stack)
NO_EFFECT(__tsan_get_current_report)
NO_EFFECT(__tsan_get_report_data)
NO_EFFECT(__tsan_get_report_loc)
NO_EFFECT(__tsan_get_report_loc_object_type)
NO_EFFECT(__tsan_get_report_mop)
NO_EFFECT(__tsan_get_report_mutex)
NO_EFFECT(__tsan_get_report_stack)
NO_EFFECT(__tsan_get_report_tag)
NO_EFFECT(__tsan_get_report_thread)
NO_EFFECT(__tsan_get_report_unique_tid)
NO_EFFECT(__sanitizer_print_stack_trace)
NO_EFFECT(__sanitizer_set_death_callback)
NO_EFFECT(__sanitizer_set_report_path)
NO_EFFECT(__sanitizer_report_error_summary)
NO_EFFECT(__sanitizer_set_report_fd)
NO_EFFECT(__sanitizer_get_report_path)
NO_EFFECT(__sanitizer_sandbox_on_notify)
NO_EFFECT(__sanitizer_get_module_and_offset_for_pc)
NO_EFFECT(__sanitizer_install_malloc_and_free_hooks)
NO_EFFECT(__sanitizer_purge_allocator)
NO_EFFECT(__sanitizer_get_free_bytes)
NO_EFFECT(__sanitizer_get_unmapped_bytes)
NO_EFFECT(__sanitizer_cov_dump)
NO_EFFECT(__sanitizer_cov_reset)
NO_EFFECT(__sanitizer_dump_coverage)
NO_EFFECT(AnnotateCondVarSignal)
NO_EFFECT(AnnotateCondVarSignalAll)
NO_EFFECT(AnnotateCondVarWait)
NO_EFFECT(AnnotateMutexIsNotPHB)
NO_EFFECT(AnnotateMutexIsUsedAsCondVar)
NO_EFFECT(AnnotatePCQCreate)
NO_EFFECT(AnnotatePCQDestroy)
NO_EFFECT(AnnotatePCQGet)
NO_EFFECT(AnnotatePCQPut)
NO_EFFECT(AnnotateEnableRaceDetection)
NO_EFFECT(AnnotateExpectRace)
NO_EFFECT(AnnotateFlushExpectedRaces)
NO_EFFECT(AnnotateFlushState)
NO_EFFECT(AnnotateNewMemory)
NO_EFFECT(AnnotateMemoryIsInitialized)
NO_EFFECT(AnnotateMemoryIsUninitialized)
NO_EFFECT(AnnotatePublishMemoryRange)
NO_EFFECT(AnnotateUnpublishMemoryRange)
NO_EFFECT(AnnotateTraceMemory)
NO_EFFECT(AnnotateNoOp)

/* Code that makes a call through syscall() tells ThreadSanitizer of it, and we see it anyway. */
#define SYSTEM_CALL(name)                                                                          \
    NO_EFFECT(__sanitizer_syscall_pre_impl_##name) NO_EFFECT(__sanitizer_syscall_post_impl_##name)
#include "hooked_system_calls.inc"
