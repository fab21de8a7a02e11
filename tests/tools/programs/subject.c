/* What the tests of the command explore. The first argument picks how it behaves. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_int balance;
static int apples;
static int pears;

/* Takes real time and makes no event, so that a test can act while a run is under way. */
__attribute__((noinline, no_sanitize("thread"))) static void dawdle(void) {
    for (long rounds = getenv("SUBJECT_DAWDLES") != NULL ? 3000000 : 0; rounds > 0; rounds--)
        __asm__ volatile("");
}

static void *add_atomically(void *unused) {
    for (int i = 0; i < 5; i++)
        atomic_fetch_add(&balance, 1);
    return unused;
}

static void *add_in_two_steps(void *unused) {
    atomic_store(&balance, atomic_load(&balance) + 5);
    return unused;
}

__attribute__((noinline)) static void bump(int *counter) {
    ++*counter;
}

__attribute__((noinline)) static void count_apples(void) {
    bump(&apples);
}

__attribute__((noinline)) static void count_pears(void) {
    bump(&pears);
}

static void *count_fruit(void *unused) {
    count_apples();
    count_pears();
    return unused;
}

static void *count_fruit_in_a_loop(void *unused) {
    int *const counters[] = {&apples, &pears};
    for (volatile int i = 0; i < 2; i++)
        bump(counters[i]);
    return unused;
}

static void *crash(void *null) {
    *(volatile int *)null = 1;
    return null;
}

static void *hang(void *unused) {
    for (;;)
        __asm__ volatile("");
    return unused;
}

static void *add_for_ever(void *unused) {
    for (;;)
        atomic_fetch_add(&balance, 1);
    return unused;
}

static void *add_between_naps(void *unused) {
    for (int i = 0; i < 500000; i++) {
        atomic_fetch_add(&balance, 1);
        usleep(1);
    }
    return unused;
}

static void *follow_a_file(void *unused) {
    return access("switch", F_OK) == 0 ? add_atomically(unused) : add_in_two_steps(unused);
}

static void run_two(void *(*work)(void *)) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void check_balance(void) {
    printf("balance %d\n", atomic_load(&balance));
    fflush(stdout);
    if (atomic_load(&balance) != 10)
        abort();
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void *(*work)(void *);
        void (*check)(void);
    } modes[] = {
        {"clean", add_atomically, check_balance},
        {"lost", add_in_two_steps, check_balance},
        {"file", follow_a_file, check_balance},
        {"naps", add_between_naps, check_balance},
        {"once", add_atomically, NULL},
        {"echo", add_atomically, NULL},
        {"races", count_fruit, NULL},
        {"races-and-abort", count_fruit, check_balance},
        {"loop", count_fruit_in_a_loop, NULL},
        {"crash", crash, NULL},
        {"hang", hang, NULL},
        {"endless", add_for_ever, NULL},
    };
    const char *mode = argc > 1 ? argv[1] : "";
    dawdle();
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(mode, modes[i].name) != 0)
            continue;
        run_two(modes[i].work);
        if (modes[i].check != NULL)
            modes[i].check();
    }
    if (strcmp(mode, "once") == 0)
        return open("seen", O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0;
    for (int i = 2; i < argc; i++)
        fprintf(stderr, "[%s]\n", argv[i]);
    return strcmp(mode, "echo") == 0;
}
