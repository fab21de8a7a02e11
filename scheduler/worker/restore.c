#include "scheduler/worker/restore.h"

#include "scheduler/arch/context.h"
#include "scheduler/arch/thread_layout.h"
#include "scheduler/arch/world_watch.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/detect/detector.h"
#include "scheduler/worker/opening.h"
#include "scheduler/worker/work.h"

#include <sys/mman.h>

enum {
    HOST_STACK_SIZE = 256 * 1024,
    /* Below this, zeroing is cheaper than faulting the pages in again. */
    MOST_TO_ZERO = 4 * 1024 * 1024,
    /* The red zone past the last block lies beyond the heap's top. */
    PAST_THE_TOP = 64
};

struct image {
    struct rb_extent memory;
    void *copy;
};

/* The host is a context of its own, since it overwrites main's stack. */
static struct host {
    void *context;
    void *main_context;
    struct image main_stack;
    struct image main_data;
    struct rb_extent watched[RB_DETECTOR_EXTENTS + 1]; /* the heap's, and then the arena's */
    bool is_advancing;
    bool has_advanced;
    _Alignas(16) char stack[HOST_STACK_SIZE];
} * host;

static struct image take_image(struct rb_extent memory) {
    size_t size = memory.end - memory.start;
    return (struct image){memory, memcpy(rb_reserve_kept(size), (void *)memory.start, size)};
}

static void put_back(const struct image *image) {
    memcpy((void *)image->memory.start, image->copy, image->memory.end - image->memory.start);
}

static void zero_new_heap(void) {
    struct rb_extent now[RB_DETECTOR_EXTENTS];
    rb_detector_extents(now);
    for (size_t i = 0; i < RB_DETECTOR_EXTENTS; i++) {
        /* After an advance, a block that ends within what is watched may reach past it. */
        uintptr_t start = host->watched[i].end, end = now[i].end + PAST_THE_TOP;
        if (end > start + MOST_TO_ZERO)
            rb_syscall(SYS_madvise, start, end - start, MADV_DONTNEED);
        else if (end > start && (host->has_advanced || now[i].end > start))
            memset((void *)start, 0, end - start);
    }
}

/* Other threads' slots are furnished anew as they are created. */
static void take_snapshot(size_t watched_count) {
    host->main_stack =
        take_image((struct rb_extent){(uintptr_t)host->main_context, rb_slot_stack_top(0)});
    host->main_data = take_image(rb_thread_data(rb_slot_handle(0)));
    rb_dirty_watch(host->watched, watched_count);
}

/* All accesses so far happen before any other thread's, so the detector needs none of them. */
static void advance(void) {
    host->is_advancing = false;
    host->has_advanced = true;
    rb_dirty_release();
    rb_guard_keep_actions();
    rb_detector_rewind();
    rb_detector_extents(host->watched);
    for (size_t i = 0; i < RB_DETECTOR_EXTENTS; i++)
        host->watched[i].end = rb_round_up(host->watched[i].end + PAST_THE_TOP, RB_PAGE);
    host->watched[RB_DETECTOR_EXTENTS] = rb_arena_seal();
    take_snapshot(RB_DETECTOR_EXTENTS + 1);
}

static void restore(void) {
    rb_set_thread_pointer(rb_slot_handle(0));
    /* This may allocate, so it comes before the restore. */
    rb_work_await();
    if (rb_work_is_observed() || (host->has_advanced && !rb_schedule_has_opening()))
        rb_exit_process(0);
    rb_guard_undo();
    rb_detector_rewind();
    zero_new_heap();
    rb_dirty_restore();
    put_back(&host->main_stack);
    put_back(&host->main_data);
}

static void run_schedules(void *unused RB_UNUSED) {
    rb_detector_extents(host->watched);
    rb_guard_prepare();
    take_snapshot(RB_DETECTOR_EXTENTS);
    if (rb_process.restores)
        rb_guard_begin();
    for (;;) {
        rb_context_switch(&host->context, host->main_context);
        (host->is_advancing ? advance : restore)();
    }
}

void rb_restore_begin(void) {
    rb_process.restores = true;
    host = rb_reserve_kept(sizeof *host);
    rb_context_switch(&host->main_context, rb_context_make((uintptr_t)host->stack + HOST_STACK_SIZE,
                                                           run_schedules, NULL));
}

void rb_restore_advance(void) {
    host->is_advancing = true;
    rb_context_switch(&host->main_context, host->context);
}

bool rb_restore_has_advanced(void) {
    return host->has_advanced;
}

void rb_restore_snapshot(void) {
    void *abandoned;
    rb_context_switch(&abandoned, host->context);
    __builtin_unreachable();
}

void rb_warn_of_fork(const char *reason) {
    /* One replay loses nothing by it. */
    if ((!rb_work->is_replay || rb_config.isolation == RB_ISOLATION_RESTORE) && !rb_channel_busy())
        rb_warn("some schedules are forked and not restored, which is slower, because %s", reason);
}

/* The schedule goes on as if it had been forked. Running it again would meet its own files. */
void rb_restore_give_up(const char *format, ...) {
    if (!rb_process.restores)
        return;
    rb_dirty_release();
    rb_unwatch_world();
    rb_trap_system_calls(false);
    rb_process.restores = false;
    /* The later snapshot may be the cause. If it is not, the next process says what is. */
    rb_work->stays_early |= host->has_advanced;
    if (host->has_advanced)
        return;
    rb_work->gave_up_restoring = true;
    char reason[RB_TEXT_SIZE / 2];
    RB_FORMAT_INTO(reason, format);
    rb_warn_of_fork(reason);
}
