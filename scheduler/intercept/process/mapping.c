/* Memory that the program maps. It has no past, and an address that is the same in every run. */
#include "scheduler/base/addresses.h"
#include "scheduler/intercept/process/identity.h"

#include <sys/mman.h>
#include <sys/shm.h>

static uintptr_t next = RB_MAPPINGS_BASE, latest;

bool rb_is_fresh_address(uintptr_t address) {
    return address == latest;
}

/* These addresses are never used twice. 0 if they have run out, or are ThreadSanitizer's. */
static long fresh_address(size_t size) {
    if (rb_hello.tsan || size >= RB_MAPPINGS_END - next - 4 * RB_MIB)
        return 0;
    latest = size >= 2 * RB_MIB ? rb_round_up(next, 2 * RB_MIB) : next;
    next = latest + rb_round_up(size, RB_PAGE) + RB_PAGE;
    return (long)latest;
}

/* A reservation can be too large to walk. What the program has placed is no longer fresh. */
static void forget(long start, size_t size) {
    if (start <= 0)
        return;
    if (size <= 64 * RB_GIB)
        rb_forget_accesses((uintptr_t)start, size);
    uintptr_t end = rb_round_up((uintptr_t)start + size, RB_PAGE);
    if (end > next && end < RB_MAPPINGS_END - 8 * RB_MIB)
        next = end + RB_PAGE;
}

long rb_mmap(const struct rb_system_call *call) {
    struct rb_system_call placed = *call;
    size_t size = (size_t)call->a[1];
    if (call->self && !call->a[0] && !(call->a[3] & (MAP_FIXED | MAP_32BIT)))
        placed.a[0] = fresh_address(size);
    long start = rb_pass_on(&placed);
    if (start > 0 && call->a[3] & MAP_SHARED)
        rb_note_shared_mapping((uintptr_t)start, size);
    if (call->self && (call->a[0] || start != placed.a[0]))
        forget(start, size);
    return start;
}

/* One that grows and may move always does, so that a pointer kept across the call is caught. */
long rb_mremap(const struct rb_system_call *call) {
    struct rb_system_call placed = *call;
    size_t old_size = rb_round_up((size_t)call->a[1], RB_PAGE), size = (size_t)call->a[2];
    bool moves = (int)call->a[3] == MREMAP_MAYMOVE && size > old_size;
    if (moves && (placed.a[4] = fresh_address(size)))
        placed.a[3] |= MREMAP_FIXED;
    long start = rb_pass_on(&placed);
    if (start != call->a[0])
        forget(start, size);
    else if (size > old_size)
        forget(start + (long)old_size, size - old_size);
    return start;
}

long rb_shmat(const struct rb_system_call *call) {
    struct shmid_ds segment = {0};
    rb_syscall(SYS_shmctl, call->a[0], IPC_STAT, &segment);
    long start = rb_pass_on(call);
    forget(start, segment.shm_segsz);
    return start;
}
