/* With -DLIBRARY a shared library that counts, and without it a program that races through it. */
#include <pthread.h>
#include <string.h>

void *count(void *unused);

#ifdef LIBRARY
static volatile size_t size = 32;
char counts[32];

void *count(void *unused) {
    memset(counts, 1, size); /* races */
    return unused;
}
#else
int main(void) {
    pthread_t a, b;
    pthread_create(&a, NULL, count, NULL);
    pthread_create(&b, NULL, count, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
    return 0;
}
#endif
