// expect: data-race
// Two threads take turns to resume one coroutine, which longjmps inside itself and counts under
// its stream's lock. The faulty one counts after giving up the lock.
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <ucontext.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static ucontext_t coroutine, resumer;
static char stack[256 * 1024];
static jmp_buf retry;
static int resumed, lines;

static __attribute__((noinline)) void fail(void) {
    longjmp(retry, 1);
}

static void body(void) {
    for (;;) {
        if (!setjmp(retry))
            fail();
        resumed++;
        swapcontext(&coroutine, &resumer);
    }
}

static void *work(void *unused) {
    flockfile(stdout);
#ifdef FIXED
    lines++;
#endif
    pthread_mutex_lock(&turn);
    swapcontext(&resumer, &coroutine);
    pthread_mutex_unlock(&turn);
    funlockfile(stdout);
#ifndef FIXED
    lines++; // cause
#endif
    return unused;
}

int main(void) {
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&coroutine, body, 0);
    pthread_t threads[2];
    pthread_mutex_lock(&turn);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    pthread_mutex_unlock(&turn);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    assert(resumed == 2 && lines > 0);
}
