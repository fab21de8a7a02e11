/* Futexes. A thread that is woken is ordered after its waker. A wake never touches the word, so it
 * may follow the word's free, as in every unlock that lets the next owner free the lock. */
#include "scheduler/decide/choice.h"
#include "scheduler/intercept/sync/sync.h"
#include "scheduler/intercept/sync/time.h"
#include "scheduler/step/sleepers.h"

#include <linux/futex.h>

struct call {
    uint32_t *word;
    int command;
    bool is_shared;
    clockid_t clock;
    uint32_t value;
    const struct timespec *timeout;
    uint32_t second_count; /* the same argument as the timeout */
    uint32_t *second_word;
    uint32_t last;
};

static struct call call_of(const long arguments[6]) {
    return (struct call){
        .word = (uint32_t *)arguments[0],
        .command = (int)arguments[1] & FUTEX_CMD_MASK,
        .is_shared = !(arguments[1] & FUTEX_PRIVATE_FLAG),
        .clock = arguments[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC,
        .value = (uint32_t)arguments[2],
        .timeout = (const struct timespec *)arguments[3],
        .second_count = (uint32_t)arguments[3],
        .second_word = (uint32_t *)arguments[4],
        .last = (uint32_t)arguments[5],
    };
}

/* To the kernel, a private futex and a shared one are two, though they have one word. */
static uint64_t mask_of(const struct call *call, uint32_t bits) {
    return (uint64_t)bits << (call->is_shared ? 32 : 0);
}

static bool word_is(struct rb_thread *self, const uint32_t *word, uint32_t value) {
    rb_check_usable(self, (uintptr_t)word, sizeof *word, "waits on a futex of");
    if (*word != value)
        rb_event_failed(self);
    return *word == value;
}

static long wait(struct rb_thread *self, const struct call *call, uint32_t mask, rb_site site) {
    static const struct rb_wait futex_wait = {"on a futex", rb_was_woken,
                                              .endings = RB_BY_HANDLER | RB_RESTARTABLE};
    const struct timespec *timeout = call->timeout;
    if (!mask || !rb_is_valid_timeout(timeout))
        return -EINVAL;
    struct rb_object *object = rb_step(self, RB_OP_WAIT, (uintptr_t)call->word, site);
    if (!word_is(self, call->word, call->value))
        return -EAGAIN;
    if (rb_surprise(self, RB_CHOICE_SPURIOUS_WAKE))
        return 0;
    uint64_t deadline = timeout && call->command != FUTEX_WAIT
                            ? rb_deadline_at(call->clock, timeout)
                            : rb_after_timeout(timeout);
    rb_join_sleepers(self, object, mask_of(call, mask));
    if (!rb_sleep(self, &futex_wait, deadline, site))
        return self->wait.interrupted ? -EINTR : -ETIMEDOUT;
    rb_acquire(self, rb_side_object(RB_SIDE_WAKERS, self->sleep.address));
    return 0;
}

static uint32_t wake(struct rb_thread *self, const uint32_t *word, uint32_t most, uint64_t mask) {
    uint32_t count = rb_wake(self, rb_object_at((uintptr_t)word), most, mask);
    if (count)
        rb_release(self, rb_side_object(RB_SIDE_WAKERS, (uintptr_t)word));
    return count;
}

/* But for a requeue, the kernel counts only after it has woken somebody. */
static uint32_t at_least_one(uint32_t count) {
    return (int32_t)count < 1 ? 1 : count;
}

static long requeue(struct rb_thread *self, const struct call *call) {
    if ((int32_t)call->value < 0 || (int32_t)call->second_count < 0)
        return -EINVAL;
    if (call->command == FUTEX_CMP_REQUEUE && !word_is(self, call->word, call->last))
        return -EAGAIN;
    uintptr_t target = (uintptr_t)call->second_word;
    uint32_t woken = wake(self, call->word, call->value, mask_of(call, RB_ALL));
    uint32_t moved =
        rb_requeue(self->object, rb_object_at(target), call->second_count, mask_of(call, RB_ALL));
    if (moved)
        rb_release(self, rb_side_object(RB_SIDE_WAKERS, target));
    return woken + moved;
}

static int32_t twelve_bits(uint32_t bits, unsigned lowest) {
    return (int32_t)(bits << (20 - lowest)) >> 20;
}

static long change_and_wake(struct rb_thread *self, const struct call *call) {
    uint32_t change = call->last >> 28 & 7, test = call->last >> 24 & 15;
    uint32_t operand = (uint32_t)twelve_bits(call->last, 12);
    if (call->last >> 28 & FUTEX_OP_OPARG_SHIFT)
        operand = 1U << operand % 32;
    if (change > FUTEX_OP_XOR)
        return -ENOSYS;

    rb_detect_atomic(self, rb_object_at((uintptr_t)call->second_word), sizeof(uint32_t),
                     RB_OP_UPDATE, __ATOMIC_SEQ_CST);
    uint32_t old = *call->second_word;
    const uint32_t changed[] = {operand, old + operand, old | operand, old & ~operand,
                                old ^ operand};
    *call->second_word = changed[change];
    rb_spin_changed(self);
    /* The kernel looks at the test only once it has made the change. */
    if (test > FUTEX_OP_CMP_GE)
        return -ENOSYS;

    int32_t a = (int32_t)old, b = twelve_bits(call->last, 0);
    const bool passes[] = {a == b, a != b, (a < b), a <= b, (a > b), a >= b};
    uint32_t count = wake(self, call->word, at_least_one(call->value), mask_of(call, RB_ALL));
    if (passes[test])
        count +=
            wake(self, call->second_word, at_least_one(call->second_count), mask_of(call, RB_ALL));
    return count;
}

static __attribute__((noreturn)) void refuse(int command, rb_site site) {
    static const char *const names[] = {
        [FUTEX_FD] = "FUTEX_FD",
        [FUTEX_LOCK_PI] = "FUTEX_LOCK_PI",
        [FUTEX_UNLOCK_PI] = "FUTEX_UNLOCK_PI",
        [FUTEX_TRYLOCK_PI] = "FUTEX_TRYLOCK_PI",
        [FUTEX_WAIT_REQUEUE_PI] = "FUTEX_WAIT_REQUEUE_PI",
        [FUTEX_CMP_REQUEUE_PI] = "FUTEX_CMP_REQUEUE_PI",
        [FUTEX_LOCK_PI2] = "FUTEX_LOCK_PI2",
    };
    rb_refuse("%s uses %s, which racebench cannot schedule; use FUTEX_WAIT and FUTEX_WAKE, or a "
              "pthread mutex",
              rb_module_name(site),
              (size_t)command < RB_COUNT(names) ? names[command] : "an unknown futex operation");
}

long rb_futex(const struct rb_system_call *system_call) {
    struct rb_thread *self = system_call->self;
    rb_site site = system_call->site;
    if (system_call->number == SYS_futex_waitv)
        rb_refuse("%s uses futex_waitv, which racebench cannot schedule; use FUTEX_WAIT",
                  rb_module_name(site));
    struct call call = call_of(system_call->a);
    bool waits = call.command == FUTEX_WAIT || call.command == FUTEX_WAIT_BITSET;
    if (!self && waits && !call.timeout && *call.word == call.value)
        rb_refuse_hidden_wait("futex", system_call->caller);
    if (!self)
        return rb_pass_on(system_call);
    if (call.clock == CLOCK_REALTIME && call.command != FUTEX_WAIT_BITSET &&
        call.command < FUTEX_WAIT_REQUEUE_PI)
        return -ENOSYS;
    if ((uintptr_t)call.word % sizeof *call.word)
        return -EINVAL;
    if (waits)
        return wait(self, &call, call.command == FUTEX_WAIT ? RB_ALL : call.last, site);

    rb_step(self, RB_OP_SIGNAL, (uintptr_t)call.word, site);
    switch (call.command) {
    case FUTEX_WAKE:
        return wake(self, call.word, at_least_one(call.value), mask_of(&call, RB_ALL));
    case FUTEX_WAKE_BITSET:
        return call.last ? (long)wake(self, call.word, at_least_one(call.value),
                                      mask_of(&call, call.last))
                         : -EINVAL;
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
        return requeue(self, &call);
    case FUTEX_WAKE_OP:
        return change_and_wake(self, &call);
    default:
        refuse(call.command, site);
    }
}
