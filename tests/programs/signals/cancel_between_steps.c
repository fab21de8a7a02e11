// expect: assertion
// A transfer sleeps between its two halves, and can be cancelled there. While cancellation is
// disabled, the request stays pending.
#include "../both.h"

#include <assert.h>
#include <unistd.h>

static int from = 10, to;

static void transfer(void) {
#ifdef FIXED
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
#endif
    from--;
    usleep(1000); // cause
    to++;
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    pause();
}

int main(void) {
    void *result;
    pthread_t thread = start(transfer);
    pthread_cancel(thread); // cause
    pthread_join(thread, &result);
    assert(result == PTHREAD_CANCELED && from + to == 10);
}
