// Correct. Asking about the terminal, as printf does, must not cost restore isolation.
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void *work(void *unused) {
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    printf("terminal: %d, columns: %d\n", isatty(STDOUT_FILENO), size.ws_col);
    return unused;
}

int main(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    work(NULL);
    return pthread_join(worker, NULL);
}
