#include "scheduler/arch/registers.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/modules/module.h"
#include "scheduler/worker/hang.h"

#include <fcntl.h>
#include <sys/mman.h>

static struct pauses {
    size_t count;
    uintptr_t addresses[64];
} * pauses;

void rb_pauses_init(void) {
    pauses = rb_reserve_shared(sizeof *pauses);
}

static bool is_pause(uintptr_t address) {
    return memcmp((const void *)address, RB_PAUSE_CODE, RB_PAUSE_SIZE) == 0;
}

bool rb_is_near_pause(uintptr_t address) {
    bool follows = address % RB_PAGE >= RB_PAUSE_SIZE && is_pause(address - RB_PAUSE_SIZE);
    return address >= RB_FIRST_LIBRARY_SITE && (follows || is_pause(address));
}

void rb_note_instruction(uintptr_t address) {
    if (address < RB_FIRST_LIBRARY_SITE || !is_pause(address))
        return;
    /* The caller is a probe, which has shut itself out of all shared memory. */
    rb_syscall(SYS_mprotect, pauses, sizeof *pauses, PROT_READ | PROT_WRITE);
    if (pauses->count == RB_COUNT(pauses->addresses))
        return;
    for (size_t i = 0; i < pauses->count; i++)
        if (pauses->addresses[i] == address)
            return;
    pauses->addresses[pauses->count++] = address;
}

void rb_remove_pauses(void) {
    /* Unlike a store, this can write code, and fails harmlessly where nothing is loaded. */
    long memory = pauses->count ? rb_syscall(SYS_openat, AT_FDCWD, "/proc/self/mem", O_RDWR) : -1;
    if (memory < 0)
        return;
    for (size_t i = 0; i < pauses->count; i++) {
        uintptr_t address = pauses->addresses[i];
        uint8_t code[RB_PAUSE_SIZE] = {0};
        rb_syscall(SYS_pread64, memory, code, sizeof code, address);
        if (!is_pause((uintptr_t)code) || !rb_is_prebuilt(rb_site_at(address)))
            continue;
        rb_syscall(SYS_pwrite64, memory, RB_NO_OP_CODE, RB_PAUSE_SIZE, address);
        rb_warn_of(
            "unseen-atomics",
            "%s spins on atomics that racebench cannot see; a data race on what they protect "
            "may be false, and a bug in their use is missed; build it with 'racebench cc'",
            rb_module_name(rb_site_at(address)));
    }
    rb_syscall(SYS_close, memory);
}
