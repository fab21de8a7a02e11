// expect: deadlock
// options: --faults alloc
// The way out after a failed malloc keeps the lock.
#include "../both.h"

#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct node { struct node *next; } *volatile head;

static void push(void) {
    pthread_mutex_lock(&lock);                // cause
    struct node *node = malloc(sizeof *node); // cause
    if (!node) {
#ifdef FIXED
        pthread_mutex_unlock(&lock);
#endif
        return;
    }
    node->next = head;
    head = node;
    pthread_mutex_unlock(&lock);
}

int main(void) {
    run_both(push, push);
}
