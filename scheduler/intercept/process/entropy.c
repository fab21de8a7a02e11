/* Randomness that the schedule fixes. */
#include "scheduler/decide/choice.h"
#include "scheduler/intercept/process/identity.h"

#include <sys/random.h>

static uint64_t next_word(void) {
    /* Hidden code draws apart, since how much it draws may depend on the machine. */
    static _Thread_local uint64_t drawn[2];
    uint64_t stream = rb_is_scheduling() ? rb_now.thread->life.id : 0;
    stream = (stream * 2 + !rb_self) << 32 | (rb_self ? rb_schedule_entropy(false) : 0);
    return rb_mix(rb_hash(rb_mix(stream + 1), ++drawn[!rb_self]));
}

void rb_fill_with_entropy(void *buffer, size_t size) {
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = next_word();
        memcpy((char *)buffer + done, &word, RB_MIN(size - done, sizeof word));
    }
}

long rb_getrandom(const struct rb_system_call *call) {
    unsigned flags = (unsigned)call->a[2], exclusive = GRND_RANDOM | GRND_INSECURE;
    if (flags & ~(exclusive | GRND_NONBLOCK) || (flags & exclusive) == exclusive)
        return -EINVAL;
    rb_access_for(call->caller, (void *)call->a[0], (size_t)call->a[1], RB_WRITES);
    rb_fill_with_entropy((void *)call->a[0], (size_t)call->a[1]);
    return call->a[1];
}

RB_INTERCEPTOR int getentropy(void *buffer, size_t size) {
    enum { MOST = 256 };
    if (!rb_is_controlled() || size > MOST)
        return RB_REAL(getentropy)(buffer, size);
    rb_fill_with_entropy(buffer, size);
    rb_access_for(RB_CALLER_ADDRESS, buffer, size, RB_WRITES);
    return 0;
}

RB_DEFINE_AS("arc4random", uint32_t, random_word, void) {
    return rb_is_controlled() ? (uint32_t)next_word() : RB_REAL_AS("arc4random", random_word)();
}

RB_DEFINE_AS("arc4random_uniform", uint32_t, random_below, uint32_t bound) {
    if (!rb_is_controlled())
        return RB_REAL_AS("arc4random_uniform", random_below)(bound);
    return bound ? (uint32_t)(next_word() % bound) : 0;
}

RB_DEFINE_AS("arc4random_buf", void, random_bytes, void *buffer, size_t size) {
    if (rb_is_controlled())
        rb_fill_with_entropy(buffer, size);
    else
        RB_REAL_AS("arc4random_buf", random_bytes)(buffer, size);
}

/* std::random_device::operator(), which would ask the CPU. */
#define DEVICE_VALUE "_ZNSt13random_device9_M_getvalEv"
RB_DEFINE_AS(DEVICE_VALUE, unsigned, device_value, void *device) {
    unsigned (*real)(void *) = rb_is_controlled() ? NULL : RB_REAL_AS(DEVICE_VALUE, device_value);
    /* A C program that loads a C++ library has no real one in its scope. */
    return real ? real(device) : random_word();
}
