/* A program that makes seeded sequences of calls, and writes down what each returns.
 *
 *     calls FAMILY FIRST_SEED LAST_SEED TRANSCRIPT
 *
 * For each seed, a few new threads take turns at the family's `step`. One runs at a time, so a
 * family's variables need no lock, and what one thread holds is there for the next to run into.
 *
 * To add a family, put NAME.c in families/, and end it with FAMILY(NAME, .step = ...). It may use
 * invalid arguments, but must not
 *   - write down what depends on timing, addresses or the machine;
 *   - make a call that waits for ever, or that racebench refuses or reports as a misuse. */
#ifndef RB_TESTS_DIFFERENTIAL_CALLS_H
#define RB_TESTS_DIFFERENTIAL_CALLS_H

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

struct family {
    const char *name;
    void (*begin)(void); /* in the main thread, before the others start */
    void (*step)(void);  /* the only one that a family must have */
    void (*leave)(void); /* in each of them, after the last step */
    void (*end)(void);   /* in the main thread, once they have ended */
};

#define FAMILY(name, ...)                                                                          \
    static const struct family *const family __attribute__((used, section("families"))) =          \
        &(const struct family) {                                                                   \
#name, __VA_ARGS__                                                                         \
    }

enum { THREADS = 3, NOBODY = -1 };

/* The thread whose turn it is, from 0; NOBODY in `begin` and `end`. */
extern int me;

/* ---- Choosing ---- */

unsigned below(unsigned bound);

/* One of the values. The transcript names it beside the next call. */
#define PICK(...) PICK_OF(long, #__VA_ARGS__, __VA_ARGS__)
#define PICK_TEXT(...) PICK_OF(const char *, #__VA_ARGS__, __VA_ARGS__)
#define PICK_OF(type, names, ...) ((type[]){__VA_ARGS__}[pick_among(names)])
unsigned pick_among(const char *names);

/* A number below `bound`, which the transcript gives beside the next call. */
unsigned pick_below(const char *name, unsigned bound);

/* Mostly a clock that a wait accepts. */
clockid_t some_clock(void);
/* Very short, or invalid. Like the next, it lasts until the next such call. */
const struct timespec *some_duration(void);
/* Past, very near, or invalid. */
const struct timespec *some_deadline(clockid_t clock);

/* ---- Writing down ---- */

/* Makes the call, writes down its result and any change to errno, and returns the result. */
#define CALL(call) (errno = UNTOUCHED, write_down(#call, (long)(call)))
/* Writes down a value, such as one that a call has stored. */
#define SHOW(value) (errno = UNTOUCHED, write_down(#value, (long)(value)))
enum { UNTOUCHED = EDOM };
long write_down(const char *text, long result);

/* ---- Waiting ---- */

/* Runs `action` in a new thread, to end a wait of the caller's. It must neither choose nor write
 * down. The thread is joined when the turn ends, or at `await_meanwhile`. */
void meanwhile(void (*action)(void));
void await_meanwhile(void);

#endif
