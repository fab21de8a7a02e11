/* Threads append their letters to a string, in the way that the argument names. The schedule fails
 * with an exit status if the string is the second argument, so a search can be asked for any order.
 */
#include <racebench/racebench.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

static char letters[8];
static atomic_int length;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER;
static bool is_open;
static atomic_bool flag;
static sem_t posted;

static void *append(void *letter) {
    letters[length++] = *(const char *)letter;
    return NULL;
}

static void *twice(void *letter) {
    append(letter);
    return append(letter);
}

static void *locked(void *letter) {
    pthread_mutex_lock(&lock);
    twice(letter);
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* 'a' lets the other in, which appends 'w' each time that it waits for that. */
static void *waiting(void *letter) {
    pthread_mutex_lock(&lock);
    if (*(const char *)letter == 'a') {
        is_open = true;
        pthread_cond_signal(&opened);
    } else if (!is_open) {
        append((void *)"w");
        pthread_cond_wait(&opened, &lock);
    }
    append(letter);
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* 'b' waits a millisecond for 'a', and appends 't' if that is not enough. */
static void *timed(void *letter) {
    if (*(const char *)letter == 'a') {
        append(letter);
        sem_post(&posted);
        return NULL;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += 1000000;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    return append(sem_timedwait(&posted, &deadline) == 0 ? letter : (void *)"t");
}

static void *spinning(void *letter) {
    if (*(const char *)letter == 'a') {
        append(letter);
        flag = true;
        return NULL;
    }
    while (!flag) {
    }
    return append(letter);
}

static void *drawing(void *letter) {
    return rb_random(3) == 2 ? append(letter) : NULL;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void *(*routine)(void *);
    } ways[] = {{"twice", twice}, {"locked", locked},     {"waiting", waiting},
                {"timed", timed}, {"spinning", spinning}, {"drawing", drawing}};
    sem_init(&posted, 0, 0);
    for (size_t i = 0; argc == 3 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) != 0)
            continue;
        pthread_t a, b;
        pthread_create(&a, NULL, ways[i].routine, (void *)"a");
        pthread_create(&b, NULL, ways[i].routine, (void *)"b");
        pthread_join(a, NULL);
        pthread_join(b, NULL);
        return strcmp(letters, argv[2]) == 0;
    }
    return 2;
}
