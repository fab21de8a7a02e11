// expect: assertion
// Every input that differs from run to run decides what a thread does, and whether the program
// fails. So its failure replays only if the schedule fixes them all.
#include <atomic>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>
#include <random>
#include <sched.h>
#include <string>
#include <sys/random.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

static std::atomic<unsigned> total;

static void use(unsigned input) {
    for (unsigned i = 0; i < input % 4; i++)
        total++;
}

static void use_randomness() {
    unsigned word = 0;
    assert(getrandom(&word, sizeof word, 0) == sizeof word);
    use(word);
    assert(syscall(SYS_getrandom, &word, sizeof word, 0) == sizeof word);
    use(word);
    assert(getentropy(&word, sizeof word) == 0);
    use(word);
    use(std::random_device()());

    FILE *stream = fopen("/dev/urandom", "rb");
    assert(fread(&word, sizeof word, 1, stream) == 1);
    fclose(stream);
    use(word);
    int fd = open("/dev/urandom", O_RDONLY);
    assert(read(fd, &word, sizeof word) == sizeof word);
    close(fd);
    use(word);
    assert(std::ifstream("/dev/urandom").read(reinterpret_cast<char *>(&word), sizeof word));
    use(word);
}

int main() {
    cpu_set_t cpus;
    assert(sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0);
    assert(CPU_COUNT(&cpus) == static_cast<int>(std::thread::hardware_concurrency()));
    assert(gettid() == getpid());
    assert(std::ifstream("/proc/" + std::to_string(getpid()) + "/status"));

    std::thread other([&] {
        assert(gettid() != getpid() && gettid() == syscall(SYS_gettid));
        assert(pthread_setaffinity_np(pthread_self(), sizeof cpus, &cpus) == 0);
        assert(CPU_ISSET(sched_getcpu(), &cpus));
        use(gettid());
        use_randomness();
    });
    use(getpid());
    other.join();
#ifndef FIXED
    assert(total % 8 != 0); // cause
#endif
}
