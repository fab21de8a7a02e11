/* Jumps between frames and between stacks. They skip the hooks that keep rb_calls in step. */
#include "scheduler/intercept/detour.h"
#include "scheduler/intercept/process/signal.h"

#include <setjmp.h>
#include <ucontext.h>

/* The latest buffers to be set. A jump to an older one only blurs the context. */
static _Thread_local struct {
    uint32_t count;
    struct mark {
        const void *buffer;
        struct rb_signals signals;
        uint32_t context;
        uint32_t depth;
    } latest[16];
} marks;

static struct mark *mark_of(const void *buffer) {
    for (size_t i = 0; i < RB_MIN(marks.count, RB_COUNT(marks.latest)); i++)
        if (marks.latest[i].buffer == buffer)
            return &marks.latest[i];
    return NULL;
}

static void note_mark(struct rb_detoured_call *call) {
    if (!rb_self)
        return;
    struct mark *mark =
        mark_of(call->first_argument) ?: &marks.latest[marks.count++ % RB_COUNT(marks.latest)];
    *mark = (struct mark){call->first_argument, rb_self->signals, rb_calls.context, rb_calls.depth};
}

static void note_jump(struct rb_detoured_call *call) {
    const struct __jmp_buf_tag *buffer = call->first_argument;
    const struct mark *mark = rb_self ? mark_of(buffer) : NULL;
    if (!mark)
        return;
    rb_calls.context = mark->context;
    rb_calls.depth = mark->depth;
    rb_self->signals.asynchronous = mark->signals.asynchronous;
    rb_self->signals.fault = mark->signals.fault;
    if (buffer->__mask_was_saved)
        rb_set_signal_mask(mark->signals.blocked, rb_site_at(call->caller));
}

RB_DETOUR(_setjmp, note_mark)
RB_DETOUR(__sigsetjmp, note_mark)
RB_DETOUR(longjmp, note_jump)
RB_DETOUR(_longjmp, note_jump)
RB_DETOUR(siglongjmp, note_jump)
RB_DETOUR(__longjmp_chk, note_jump)

static void note_context(struct rb_detoured_call *call RB_UNUSED) {
    if (rb_self)
        rb_self->life.has_contexts = true;
}

RB_DETOUR(setcontext, note_context)

/* Out of line, since a context may come back on another thread, with other thread-local storage. */
static __attribute__((noinline)) void resume_calls(const struct rb_calls *calls) {
    rb_calls = *calls;
}

RB_INTERCEPTOR int swapcontext(ucontext_t *from, const ucontext_t *to) {
    struct rb_calls calls = rb_calls;
    note_context(NULL);
    int result = RB_REAL(swapcontext)(from, to);
    resume_calls(&calls);
    return result;
}
