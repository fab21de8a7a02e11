// A follower is told to start before its number is set, so the write that it needed never runs.
// Every name is long.
#include <atomic>
#include <cassert>
#include <pthread.h>
#include <racebench/racebench.h>

namespace storage::replication {
std::atomic<int> highest_acknowledged_entry;
std::atomic<bool> follower_may_start;

void *apply_entries_from_the_leader(void *) {
    rb_name_thread("replication follower");
    if (follower_may_start)
        assert(highest_acknowledged_entry == 7);
    return nullptr;
}

void *announce_the_new_term(void *) {
    rb_name_thread("replication leader");
    follower_may_start = true;
    highest_acknowledged_entry = 7;
    return nullptr;
}
} // namespace storage::replication

int main() {
    pthread_t leader, follower;
    pthread_create(&leader, nullptr, storage::replication::announce_the_new_term, nullptr);
    pthread_create(&follower, nullptr, storage::replication::apply_entries_from_the_leader,
                   nullptr);
    pthread_join(leader, nullptr);
    pthread_join(follower, nullptr);
}
