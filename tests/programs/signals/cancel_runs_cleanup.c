// Each of these waits is a cancellation point. Cleanup handlers run innermost first, and then the
// destructors of keys.
#include "../both.h"

#include <assert.h>
#include <poll.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

static char order[4];
static pthread_key_t key;
static sem_t never;
static int ends[2];

static void note(void *letter) {
    order[strlen(order)] = *(char *)letter;
}

static void in_read(void) {
    char byte;
    assert(read(ends[0], &byte, 1) == 1);
}

static void in_poll(void) {
    poll(NULL, 0, -1);
}

static void in_sleep(void) {
    sleep(3600);
}

static void in_semaphore(void) {
    sem_wait(&never);
}

static void *block(void *wait) {
    pthread_setspecific(key, "c");
    pthread_cleanup_push(note, "b");
    pthread_cleanup_push(note, "a");
    perform(wait);
    pthread_cleanup_pop(0);
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void) {
    action *waits[] = {in_read, in_poll, in_sleep, in_semaphore, NULL};
    assert(pipe(ends) == 0 && sem_init(&never, 0, 0) == 0 && pthread_key_create(&key, note) == 0);
    for (action **wait = waits; *wait; wait++) {
        pthread_t thread;
        void *result;
        memset(order, 0, sizeof order);
        pthread_create(&thread, NULL, block, (void *)*wait);
        pthread_cancel(thread);
        pthread_join(thread, &result);
        assert(result == PTHREAD_CANCELED && strcmp(order, "abc") == 0);
    }
}
