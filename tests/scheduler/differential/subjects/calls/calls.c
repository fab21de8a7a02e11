#include "tests/scheduler/differential/subjects/calls/calls.h"

#include <err.h>
#include <racebench/strategy.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TURNS = 20, STEPS_OF_A_TURN = 3, BILLION = 1000000000, MOMENT = 20000 };

int me = NOBODY;
static uint64_t generator;
static FILE *transcript;
static char picks[512]; /* since the last line */

/* ---- Choosing ---- */

unsigned below(unsigned bound) {
    return rb_draw_below(&generator, bound);
}

#define NOTE_PICK(...) snprintf(picks + strlen(picks), sizeof picks - strlen(picks), __VA_ARGS__)

unsigned pick_among(const char *names) {
    unsigned count = 1;
    for (const char *letter = names; *letter; letter++)
        count += *letter == ',';
    unsigned index = below(count);
    for (unsigned i = 0; i < index; i++)
        names = strchr(names, ',') + strlen(", ");
    NOTE_PICK(" [%.*s]", (int)strcspn(names, ","), names);
    return index;
}

unsigned pick_below(const char *name, unsigned bound) {
    unsigned number = below(bound);
    NOTE_PICK(" [%s %u]", name, number);
    return number;
}

clockid_t some_clock(void) {
    return below(4) ? PICK(CLOCK_REALTIME, CLOCK_MONOTONIC)
                    : PICK(CLOCK_BOOTTIME, CLOCK_PROCESS_CPUTIME_ID, 99);
}

const struct timespec *some_duration(void) {
    static struct timespec duration;
    duration.tv_sec = below(8) ? 0 : PICK(-1);
    duration.tv_nsec = PICK(0, 1, MOMENT, MOMENT, -1, BILLION);
    return &duration;
}

const struct timespec *some_deadline(clockid_t clock) {
    static struct timespec deadline;
    if (below(2)) {
        deadline.tv_sec = PICK(0, 1, -1);
        deadline.tv_nsec = PICK(0, BILLION - 1, BILLION, -1);
        return &deadline;
    }
    NOTE_PICK(" [soon]");
    clock_gettime(clock == CLOCK_REALTIME ? clock : CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + MOMENT) / BILLION;
    deadline.tv_nsec = (deadline.tv_nsec + MOMENT) % BILLION;
    return &deadline;
}

/* ---- Writing down ---- */

long write_down(const char *text, long result) {
    int error = errno;
    fprintf(transcript, "thread %d: %s%s = %ld", me, text, picks, result);
    if (error != UNTOUCHED)
        fprintf(transcript, ", errno %s", error ? strerrorname_np(error) : "0");
    fputc('\n', transcript);
    picks[0] = '\0';
    return result;
}

/* ---- Threads ---- */

static pthread_t partner;
static bool has_partner;

static void *act(void *action) {
    ((void (*)(void))action)();
    return NULL;
}

void meanwhile(void (*action)(void)) {
    await_meanwhile();
    if (pthread_create(&partner, NULL, act, (void *)action) != 0)
        errx(2, "cannot start a thread");
    has_partner = true;
}

void await_meanwhile(void) {
    if (has_partner)
        pthread_join(partner, NULL);
    has_partner = false;
}

static struct player {
    pthread_t handle;
    sem_t turn;
} players[THREADS];
static sem_t turn_over;
static void (*task)(void); /* NULL ends the thread */
static int repeats;

static void *play(void *argument) {
    struct player *player = argument;
    while (sem_wait(&player->turn) == 0 && task) {
        for (int i = 0; i < repeats; i++) {
            task();
            await_meanwhile();
            picks[0] = '\0';
        }
        sem_post(&turn_over);
    }
    return NULL;
}

static void give_turn(int thread, void (*action)(void), int times) {
    me = thread;
    task = action;
    repeats = times;
    sem_post(&players[thread].turn);
    if (action)
        sem_wait(&turn_over);
    else
        pthread_join(players[thread].handle, NULL);
    me = NOBODY;
}

static void run_seed(const struct family *family, uint64_t seed) {
    generator = seed;
    if (family->begin)
        family->begin();
    for (int i = 0; i < THREADS; i++) {
        sem_init(&players[i].turn, 0, 0);
        if (pthread_create(&players[i].handle, NULL, play, &players[i]) != 0)
            errx(2, "cannot start a thread");
    }
    for (int turn = 0; turn < TURNS; turn++)
        give_turn((int)below(THREADS), family->step, STEPS_OF_A_TURN);
    for (int i = 0; i < THREADS; i++) {
        if (family->leave)
            give_turn(i, family->leave, 1);
        give_turn(i, NULL, 0);
    }
    if (family->end)
        family->end();
    fputc('\n', transcript);
}

static const struct family *family_named(const char *name) {
    extern const struct family *const __start_families[], *const __stop_families[];
    for (const struct family *const *family = __start_families; family < __stop_families; family++)
        if (strcmp((*family)->name, name) == 0)
            return *family;
    errx(2, "there is no family '%s'; families/%s.c must end with FAMILY(%s, ...)", name, name,
         name);
}

int main(int argc, char **argv) {
    if (argc != 5)
        errx(2, "usage: calls FAMILY FIRST_SEED LAST_SEED TRANSCRIPT");
    transcript = fopen(argv[4], "w");
    if (!transcript)
        err(2, "cannot write %s", argv[4]);
    /* If a call ends the program, the transcript shows how far it came. */
    setlinebuf(transcript);
    sem_init(&turn_over, 0, 0);
    for (uint64_t seed = strtoul(argv[2], NULL, 10); seed <= strtoul(argv[3], NULL, 10); seed++)
        run_seed(family_named(argv[1]), seed);
    return fclose(transcript) != 0;
}
