// expect: deadlock
// forks: start a child
// The child of a fork takes a lock that another thread of the parent may have held at that moment.
#include "child.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int handles;

static void enter(void) {
    pthread_mutex_lock(&lock); // cause
}

static void leave(void) {
    pthread_mutex_unlock(&lock);
}

static void forget_handles(void) {
#ifndef FIXED
    enter(); // cause
#endif
    handles = 0;
    leave();
}

static void open_handle(void) {
    enter(); // cause
    handles++;
    leave();
}

static void check_handles(void) {
    assert(handles == 0);
}

static void run_child(void) {
    assert(status_of(start_child(check_handles)) == 0); // cause
}

int main(void) {
#ifdef FIXED
    pthread_atfork(enter, leave, forget_handles);
#else
    pthread_atfork(NULL, NULL, forget_handles);
#endif
    run_both(open_handle, run_child);
}
