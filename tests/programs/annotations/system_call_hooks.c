// Code that tells ThreadSanitizer about a raw system call must link, as libuv does.
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
#if __has_include(<sanitizer/linux_syscall_hooks.h>) && defined(RACEBENCH)
#include <sanitizer/linux_syscall_hooks.h>
#else
#define __sanitizer_syscall_pre_close(fd) (void)0
#define __sanitizer_syscall_post_close(result, fd) (void)0
#endif

static int ends[2];
static void *closer(void *unused) {
    __sanitizer_syscall_pre_close(ends[1]);
    long result = syscall(SYS_close, ends[1]);
    __sanitizer_syscall_post_close(result, ends[1]);
    return result ? unused : NULL;
}

int main(void) {
    char byte;
    pthread_t thread;
    if (pipe(ends))
        return 2;
    pthread_create(&thread, NULL, closer, NULL);
    long got = read(ends[0], &byte, 1);
    pthread_join(thread, NULL);
    return got != 0;
}
