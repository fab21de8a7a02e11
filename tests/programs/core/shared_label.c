// expect: data-race assertion
// Two threads format and split text in what they share. Only the C library touches it.
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef FIXED
static _Thread_local char label[32];
#define split(text) strtok_r(text, ",", &position)
#else
static char label[32];
#define split(text) strtok(text, ",")
#endif

static void *work(void *argument) {
    char *position = NULL;
    snprintf(label, sizeof label, "item,%ld", (long)argument);         // cause
    split(label);                                                      // cause
    char *number = split(NULL);                                        // cause
    assert(number && strtol(number, &position, 10) == (long)argument); // cause
    return NULL;
}

int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, work, (void *)1);
    pthread_create(&b, NULL, work, (void *)2);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
