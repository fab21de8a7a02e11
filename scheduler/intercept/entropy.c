#include "scheduler/intercept/entropy.h"

#include "scheduler/core/pick.h"
#include "scheduler/intercept/intercept.h"
#include "scheduler/worker/schedule.h"
#include "scheduler/worker/start.h"

#include <sys/random.h>
#include <sys/sysmacros.h>

uint32_t rb_schedule_entropy(void) {
    static bool chosen;
    static uint32_t entropy;
    if (!chosen && rb_after_snapshot()) {
        /* It is main's choice whoever asks, so it keeps its place in a trace that is reordered. */
        entropy = rb_choose(rb_threads.all[0], RB_CHOICE_ENTROPY, UINT32_MAX);
        chosen = true;
    }
    return entropy;
}

static uint64_t next_word(void) {
    /* Hidden code draws apart, since how much it draws may depend on the machine. */
    static _Thread_local uint64_t drawn[2];
    uint64_t stream = rb_now.thread ? rb_number(rb_now.thread) : 0;
    stream = (stream * 2 + !rb_self) << 32 | (rb_self ? rb_schedule_entropy() : 0);
    return rb_mix(rb_hash(rb_mix(stream + 1), ++drawn[!rb_self]));
}

void rb_fill_with_entropy(void *buffer, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = next_word();
        memcpy((char *)buffer + done, &word, RB_MIN(size - done, sizeof word));
    }
}

RB_INTERCEPTOR ssize_t getrandom(void *buffer, size_t size, unsigned flags) {
    if (!rb_controlled)
        return RB_REAL(getrandom)(buffer, size, flags);
    rb_fill_with_entropy(buffer, size);
    return (ssize_t)size;
}

RB_INTERCEPTOR int getentropy(void *buffer, size_t size) {
    enum { MOST = 256 };
    if (!rb_controlled || size > MOST)
        return RB_REAL(getentropy)(buffer, size);
    rb_fill_with_entropy(buffer, size);
    return 0;
}

RB_DEFINE_AS("arc4random", uint32_t, random_word, void) {
    return rb_controlled ? (uint32_t)next_word() : RB_REAL_AS("arc4random", random_word)();
}

RB_DEFINE_AS("arc4random_uniform", uint32_t, random_below, uint32_t bound) {
    if (!rb_controlled)
        return RB_REAL_AS("arc4random_uniform", random_below)(bound);
    return bound ? (uint32_t)(next_word() % bound) : 0;
}

RB_DEFINE_AS("arc4random_buf", void, random_bytes, void *buffer, size_t size) {
    if (rb_controlled)
        rb_fill_with_entropy(buffer, size);
    else
        RB_REAL_AS("arc4random_buf", random_bytes)(buffer, size);
}

/* std::random_device::operator(), which would ask the CPU. */
#define DEVICE_VALUE "_ZNSt13random_device9_M_getvalEv"
RB_DEFINE_AS(DEVICE_VALUE, unsigned, device_value, void *device) {
    unsigned (*real)(void *) = rb_controlled ? NULL : RB_REAL_AS(DEVICE_VALUE, device_value);
    /* A C program that loads a C++ library has no real one in its scope. */
    return real ? real(device) : random_word();
}

bool rb_is_random_device(const struct stat *status) {
    return S_ISCHR(status->st_mode) &&
           (status->st_rdev == makedev(1, 8) || status->st_rdev == makedev(1, 9));
}

static ssize_t read_stream(void *device, char *buffer, size_t size) {
    (void)device;
    rb_fill_with_entropy(buffer, size);
    return (ssize_t)size;
}

static int close_stream(void *device) {
    return fclose(device);
}

/* The C library reads a stream's descriptor by a call that cannot be intercepted. */
FILE *rb_fix_random_stream(FILE *stream) {
    struct stat status;
    if (!stream || rb_syscall(SYS_fstat, fileno(stream), &status) < 0 ||
        !rb_is_random_device(&status))
        return stream;
    FILE *fixed = fopencookie(stream, "r",
                              (cookie_io_functions_t){.read = read_stream, .close = close_stream});
    /* std::ifstream opens a stream only for its descriptor. */
    if (fixed)
        fixed->_fileno = fileno(stream);
    return fixed;
}
