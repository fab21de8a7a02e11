// expect: data-race misuse
// A reader fills a buffer that main goes on using, and main closes the descriptor to stop it, which
// wakes nobody. The fixed twin closes the other end.
#include <assert.h>
#include <pthread.h>
#include <unistd.h>

static int channel[2];
static char buffer[4];

static void *drain(void *unused) {
    while (read(channel[0], buffer, sizeof buffer) > 0) { // cause
    }
    return unused;
}

int main(void) {
    pthread_t reader;
    assert(pipe(channel) == 0);
    pthread_create(&reader, NULL, drain, NULL);
    assert(write(channel[1], "x", 1) == 1);
#ifdef FIXED
    close(channel[1]);
#else
    buffer[0] = 0;     // cause
    close(channel[0]); // cause
#endif
    pthread_join(reader, NULL);
    return buffer[0] == 'y';
}
