// Cancellation runs destructors, so a guard releases its mutex, and passes through a handler that
// throws it on.
#include "../both.h"

#include <cassert>
#include <memory>
#include <mutex>
#include <unistd.h>

static std::mutex lock;
static std::shared_ptr<int> resource;
static bool was_caught;

static void hold() {
    std::shared_ptr<int> own = resource;
    try {
        std::lock_guard<std::mutex> guard(lock);
        pause();
    } catch (...) {
        was_caught = true;
        throw;
    }
}

int main() {
    void *result;
    resource = std::make_shared<int>(1);
    pthread_t thread = start(hold);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    std::lock_guard<std::mutex> guard(lock);
    assert(result == PTHREAD_CANCELED && was_caught && resource.use_count() == 1);
}
