/* Ends in the way that its argument names, after a thread has come and gone. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *volatile block;

static void fail_at_exit(void) {
    _exit(7);
}

static void *work(void *argument) {
    const char *way = argument;
    if (strcmp(way, "wild") == 0)
        *(volatile int *)0x7654321076543210 = 1; /* wild */
    if (strcmp(way, "hang") == 0)
        __asm__ volatile("1: jmp 1b"); /* hang */
    if (strcmp(way, "twice") == 0)
        free(block);
    if (strcmp(way, "misaligned") == 0)
        block = aligned_alloc(64, 1); /* misaligned */
    if (strcmp(way, "atexit") == 0)
        atexit(fail_at_exit);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    block = malloc(8);
    pthread_create(&thread, NULL, work, argv[argc - 1]);
    pthread_join(thread, NULL);
    free(block); /* twice */
    return 0;
}
