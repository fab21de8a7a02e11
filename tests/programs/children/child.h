// forks: start a child
/* The child process of most of these programs. */
#ifndef TESTS_PROGRAMS_CHILDREN_CHILD_H
#define TESTS_PROGRAMS_CHILDREN_CHILD_H

#include "../both.h"

#include <assert.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static inline pid_t start_child(action *function) {
    pid_t child = fork();
    assert(child >= 0);
    if (child == 0) {
        function();
        _exit(0);
    }
    return child;
}

/* Waits for the child, and returns what waitpid says of it. */
static inline int status_of(pid_t child) {
    int status;
    assert(waitpid(child, &status, 0) == child);
    return status;
}

/* Zeroed memory that later children share. */
static inline void *share(size_t size) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static inline void init_shared_mutex(pthread_mutex_t *mutex) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(mutex, &attributes);
}

#endif
