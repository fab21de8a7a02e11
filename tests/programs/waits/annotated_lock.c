// expect: data-race
// A lock and a hand-off are made of relaxed atomics, and annotations say what they order. The
// faulty twin writes while it holds the lock only for reading.
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);
void __tsan_mutex_pre_lock(void *lock, unsigned flags);
void __tsan_mutex_post_lock(void *lock, unsigned flags, int depth);
int __tsan_mutex_pre_unlock(void *lock, unsigned flags);
void __tsan_mutex_post_unlock(void *lock, unsigned flags);
void AnnotateHappensAfter(const char *file, int line, void *address);
void AnnotateBenignRaceSized(const char *file, int line, void *address, long size, const char *why);
void AnnotateIgnoreReadsBegin(const char *file, int line);
void AnnotateIgnoreReadsEnd(const char *file, int line);
void AnnotateThreadName(const char *file, int line, const char *name);

#define HERE __FILE__, __LINE__
#ifdef FIXED
enum { MODE = 0 };
#else
enum { MODE = 1 << 3 }; /* __tsan_mutex_read_lock */
#endif

static atomic_int lock, sent, users = 2;
static int guarded, inside_lock, message, hits, progress, parts[2];

static void count_under_lock(void) {
    __tsan_mutex_pre_lock(&lock, MODE);
    while (atomic_exchange_explicit(&lock, 1, memory_order_relaxed)) {
    }
    inside_lock++;
    __tsan_mutex_post_lock(&lock, MODE, 0);
    guarded++; // cause
    __tsan_mutex_pre_unlock(&lock, MODE);
    atomic_store_explicit(&lock, 0, memory_order_relaxed);
    __tsan_mutex_post_unlock(&lock, MODE);
}

static void leave(int me) {
    hits++;
    parts[me] = 1;
    if (atomic_fetch_sub_explicit(&users, 1, memory_order_release) == 1) {
        __tsan_acquire(&users);
        assert(parts[!me]);
    }
}

static void *send(void *unused) {
    AnnotateThreadName(HERE, "sender");
    message = 1;
    __tsan_release(&sent);
    atomic_store_explicit(&sent, 1, memory_order_relaxed);
    progress = 1;
    count_under_lock();
    leave(1);
    return unused;
}

int main(void) {
    pthread_t thread;
    AnnotateBenignRaceSized(HERE, &hits, sizeof hits, "only a statistic");
    pthread_create(&thread, NULL, send, NULL);
    while (!atomic_load_explicit(&sent, memory_order_relaxed)) {
    }
    AnnotateHappensAfter(HERE, &sent);
    assert(message);
    AnnotateIgnoreReadsBegin(HERE);
    assert(progress <= 1);
    AnnotateIgnoreReadsEnd(HERE);
    count_under_lock();
    leave(0);
    pthread_join(thread, NULL);
    return guarded + inside_lock + (hits > 2) != 4;
}
