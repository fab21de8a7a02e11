/* A lost update after 100,000 events, with markup wherever a program can put text. */
#include <pthread.h>
#include <racebench/racebench.h>

#define MARKUP "</script><img src=x onerror=window.bad=1>"

enum { CELLS = 50000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int cells[2][CELLS];
static int total;

static void *add(void *row) {
    rb_name_thread(MARKUP);
    for (int i = 0; i < CELLS; i++)
        ((volatile int *)row)[i] = i;
    pthread_mutex_lock(&lock);
    int seen = total; /* </script><img src=x onerror=window.bad=1> */
    pthread_mutex_unlock(&lock);
    pthread_mutex_lock(&lock);
    total = seen + 1;
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(void) {
    rb_name_buffer(&total, sizeof total, MARKUP);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, add, (void *)cells[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    puts(MARKUP "\xff");
    if (total != 2)
        rb_wrong_result("%s", MARKUP);
    return 0;
}
