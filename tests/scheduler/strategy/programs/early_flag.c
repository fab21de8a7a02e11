// expect: assertion
// allow: data-race
// A pool's workers are handed jobs. The flag that says so is set before the job, and outside the
// lock, so only a worker that has not yet gone to sleep can see it too early.
#include <assert.h>
#include <pthread.h>
#include <stddef.h>

enum { WORKERS = 6, JOBS = 12 };

static struct worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_news;
    volatile int is_busy, job, must_stop;
} workers[WORKERS];

static pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;
static int tally;

static void count(int rounds) {
    for (int i = 0; i < rounds; i++) {
        pthread_mutex_lock(&tally_lock);
        tally++;
        pthread_mutex_unlock(&tally_lock);
    }
}

static void *serve(void *argument) {
    struct worker *self = argument;
    for (;;) {
        pthread_mutex_lock(&self->lock);
        while (!self->is_busy && !self->must_stop)
            pthread_cond_wait(&self->has_news, &self->lock);
        int job = self->job, is_busy = self->is_busy;
        self->job = self->is_busy = 0;
        pthread_mutex_unlock(&self->lock);
        if (!is_busy)
            return NULL;
        assert(job != 0);
        count(job);
    }
}

static void tell(struct worker *worker, volatile int *field, int value) {
    pthread_mutex_lock(&worker->lock);
    *field = value;
    pthread_cond_signal(&worker->has_news);
    pthread_mutex_unlock(&worker->lock);
}

int main(void) {
    for (struct worker *worker = workers; worker < workers + WORKERS; worker++) {
        pthread_mutex_init(&worker->lock, NULL);
        pthread_cond_init(&worker->has_news, NULL);
        pthread_create(&worker->thread, NULL, serve, worker);
    }
    count(JOBS);
    struct worker *last = &workers[WORKERS - 1];
    for (struct worker *worker = workers; worker < last; worker++) {
        tell(worker, &worker->job, JOBS);
        tell(worker, &worker->is_busy, 1);
        count(JOBS);
    }
    last->is_busy = 1;
    tell(last, &last->job, JOBS);
    for (struct worker *worker = workers; worker < workers + WORKERS; worker++) {
        tell(worker, &worker->must_stop, 1);
        pthread_join(worker->thread, NULL);
    }
    return 0;
}
