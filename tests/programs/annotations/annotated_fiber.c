// A fiber library tells ThreadSanitizer of its switches whenever it is built for it.
#include <assert.h>
#include <pthread.h>
#include <ucontext.h>

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif
#if defined(SANITIZED) || defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_get_current_fiber() NULL
#define __tsan_create_fiber(flags) NULL
#define __tsan_switch_to_fiber(fiber, flags) (void)(fiber)
#define __tsan_destroy_fiber(fiber) (void)(fiber)
#endif

static ucontext_t home, fiber;
static void *home_tag;
static char stack[1 << 17];
static int result;

static void task(void) {
    result = 1;
    __tsan_switch_to_fiber(home_tag, 0);
    swapcontext(&fiber, &home);
}

static void *work(void *unused) {
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&fiber, task, 0);
    home_tag = __tsan_get_current_fiber();
    void *tag = __tsan_create_fiber(0);
    __tsan_switch_to_fiber(tag, 0);
    swapcontext(&home, &fiber);
    __tsan_destroy_fiber(tag);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    assert(result == 1);
    return 0;
}
