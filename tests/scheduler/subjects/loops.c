// usage: loops WAY
// Loops that look alike to every hook. Some never end; others do, by what no hook sees.
#define _GNU_SOURCE
#include "../../programs/both.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum { ROUNDS = 100000 };

static volatile atomic_int never, done;
static atomic_int *on_the_heap;
static volatile int low, high;

static void spin(void) {
    while (!never)
        __builtin_ia32_pause();
}

static void spin_politely(void) {
    while (!never)
        sched_yield();
}

static void nap(void) {
    while (!never)
        usleep(1000);
}

/* The read and the write of one copy are not two rounds, though the registers are the same. */
static void spin_and_copy(void) {
    static char from[64], to[64];
    static volatile size_t size = sizeof to;
    while (!never) {
        memcpy(to, from, size);
        __asm__ volatile("" : : "r"(to), "r"(from) : "memory");
    }
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void poll_under_lock(void) {
    for (int seen = 0; !seen;) {
        pthread_mutex_lock(&lock);
        seen = low;
        pthread_mutex_unlock(&lock);
    }
}

static void hold_one_try_other(void) {
    static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
    static atomic_int started, holding;
    int own = started++;
    pthread_mutex_lock(&locks[own]);
    for (holding++; holding < 2 || pthread_mutex_trylock(&locks[!own]) != 0;)
        sched_yield();
}

/* Its count is in memory that is not instrumented, and is left in no register. */
__attribute__((noinline, no_sanitize("thread"))) static int is_last_round(void) {
    static int rounds;
    char is_last;
    __asm__ volatile("incl %0; cmpl %2, %0; sete %1" : "+m"(rounds), "=q"(is_last) : "i"(ROUNDS));
    return is_last;
}

static void count_unseen(void) {
    while (!never && !is_last_round())
        sched_yield();
}

static void count_naps(void) {
    while (!done && !is_last_round())
        usleep(1000);
    done = 1;
}

static void nap_until_done(void) {
    while (!done)
        usleep(1000);
}

/* One loop, with a limit on its tries for only the thread that starts second. */
static void try_for_a_while(int naps) {
    static atomic_int started;
    for (int tries = started++ ? 20000 : 0; !done;) {
        naps ? usleep(1000) : sched_yield();
        if (tries && --tries == 0)
            done = 1;
    }
}

static void try_between_naps(void) {
    try_for_a_while(1);
}

static void try_between_yields(void) {
    try_for_a_while(0);
}

static void seize_lock(void) {
    while (pthread_mutex_trylock(&lock) != 0)
        usleep(2501);
    done = 1;
    pthread_mutex_unlock(&lock);
}

/* The other's tries drift into that gap only after many rounds. */
static void let_go_briefly(void) {
    pthread_mutex_lock(&lock);
    pthread_t other = start(seize_lock);
    for (usleep(1000); !done; usleep(9900)) {
        pthread_mutex_unlock(&lock);
        usleep(100);
        pthread_mutex_lock(&lock);
    }
    pthread_mutex_unlock(&lock);
    pthread_join(other, NULL);
}

static void draw_lots(void) {
    while (!never && rand() % ROUNDS != 0)
        sched_yield();
}

/* One loop, in which only the thread that starts second draws. */
static void nap_or_draw(void) {
    static atomic_int started;
    for (int draws = started++; !done; usleep(draws ? 1000 : 100))
        if (draws && rand() % 2000 == 0)
            done = 1;
}

/* The C library keeps this generator's state wherever it is told to. */
static unsigned short *lots;

static void draw_own_lots(void) {
    while (!never && nrand48(lots) % ROUNDS != 0)
        sched_yield();
}

static void lend_stack(void) {
    lots = (unsigned short[3]){1, 2, 3};
    run_both(draw_own_lots, idle);
}

static void lend_mapping(void) {
    lots = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    lots[0] = 1;
    draw_own_lots();
}

static void lend_file(void) {
    int file = memfd_create("lots", 0);
    (void)!ftruncate(file, 4096);
    lots = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    lots[0] = 1;
    draw_own_lots();
}

static pthread_key_t rounds_key;

__attribute__((noinline)) static int counts_in_key(void) {
    char *rounds = (char *)pthread_getspecific(rounds_key) + 1;
    pthread_setspecific(rounds_key, rounds);
    return (size_t)rounds < ROUNDS;
}

static void count_in_a_key(void) {
    pthread_key_create(&rounds_key, NULL);
    while (!never && counts_in_key())
        continue;
}

__attribute__((noinline)) static int has_come(unsigned long long cycle) {
    return __builtin_ia32_rdtsc() > cycle;
}

static void watch_the_cycles(void) {
    unsigned long long end = __builtin_ia32_rdtsc() + 20000000;
    while (!never && !has_come(end))
        sched_yield();
}

/* Only the kernel counts these. */
__attribute__((noinline, no_sanitize("thread"))) static long milliseconds_used(int by_number) {
    struct rusage used;
    if (by_number)
        syscall(SYS_getrusage, RUSAGE_SELF, &used);
    else
        getrusage(RUSAGE_SELF, &used);
    return (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000 +
           (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000;
}

static void use_some_time(int by_number) {
    long end = milliseconds_used(by_number) + 40;
    while (!never && milliseconds_used(by_number) < end)
        sched_yield();
}

static void ask_the_kernel(void) {
    use_some_time(0);
}

static void ask_by_number(void) {
    use_some_time(1);
}

static void finish(int signal) {
    done = signal;
}

/* That takes more rounds than a loop with no proof usually gets. */
static void spin_until_timer(void) {
    signal(SIGVTALRM, finish);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    while (!done)
        continue;
}

/* One loop outlasts the budget while it waits for a sleeper, and then gives up on what never comes.
 */
static void wait_and_then_try(void) {
    static volatile atomic_int *volatile flags[] = {&done, &never};
    static volatile long most_tries[] = {LONG_MAX, ROUNDS};
    for (volatile int i = 0; i < 2; i++) {
        volatile atomic_int *flag = flags[i];
        for (long tries = most_tries[i]; tries > 0 && !*flag; tries--)
            sched_yield();
    }
}

static void finish_late(void) {
    sleep(100);
    done = 1;
}

/* The spin has gone round many times when the other thread wakes. */
static void read_while_spinning(void) {
    for (int left = ROUNDS; left > 0 && !done; left--) {
        (void)low;  // the first read
        (void)high; // the second read
    }
}

static void write_late(void) {
    usleep(1000);
    low = high = 1;
    done = 1;
}

static void publish(void) {
    low = 1;
    atomic_store_explicit(&done, 1, memory_order_release);
}

/* gcc leaves this one site, whatever the order. */
__attribute__((noinline)) static int is_done(memory_order order) {
    return atomic_load_explicit(&done, order);
}

static void acquire_in_last_round(void) {
    int seen = 0;
    for (int left = ROUNDS; left > 0; left--)
        seen = is_done(left == 1 ? memory_order_acquire : memory_order_relaxed);
    if (seen)
        (void)low;
}

static void spin_on_the_heap(void) {
    for (int left = ROUNDS; left > 0 && !*on_the_heap; left--)
        continue;
}

static void free_late(void) {
    usleep(10);
    free(on_the_heap);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        action *other, *own;
    } ways[] = {
        {"spin", spin, spin},
        {"yield", spin_politely, idle},
        {"copy", spin_and_copy, idle},
        {"naps", nap, nap},
        {"lock", poll_under_lock, poll_under_lock},
        {"crossed", hold_one_try_other, hold_one_try_other},
        {"count-naps", count_naps, nap_until_done},
        {"tries", try_between_yields, try_between_yields},
        {"tries-naps", try_between_naps, try_between_naps},
        {"draws", nap_or_draw, nap_or_draw},
        {"gap", idle, let_go_briefly},
        {"kernel", ask_the_kernel, idle},
        {"number", ask_by_number, idle},
        {"count", count_unseen, idle},
        {"lots", draw_lots, idle},
        {"stack", lend_stack, idle},
        {"mapping", lend_mapping, idle},
        {"file", lend_file, idle},
        {"order", publish, acquire_in_last_round},
        {"key", count_in_a_key, idle},
        {"cycles", watch_the_cycles, idle},
        {"timer", spin_until_timer, idle},
        {"patience", wait_and_then_try, finish_late},
        {"race", read_while_spinning, write_late},
        {"free", spin_on_the_heap, free_late},
    };
    on_the_heap = calloc(1, sizeof *on_the_heap);
    for (size_t i = 0; argc == 2 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0) {
            run_both(ways[i].other, ways[i].own);
            return 0;
        }
    }
    return 2;
}
