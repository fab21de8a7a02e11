/* A correct spinlock in inline assembly. */
#include <pthread.h>

int lock, count;

static void *add(void *unused) {
    for (int taken = 1; taken;)
        __asm__ volatile("xchg %0, %1" : "+r"(taken), "+m"(lock) : : "memory");
    count++;
    __asm__ volatile("movl $0, %0" : "=m"(lock) : : "memory");
    return unused;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, add, NULL);
    add(NULL);
    pthread_join(other, NULL);
}
