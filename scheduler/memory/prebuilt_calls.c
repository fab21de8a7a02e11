#include "scheduler/memory/prebuilt_calls.h"

#include "scheduler/arch/stubs.h"
#include "scheduler/decide/stale_aim.h"

static uint32_t relays_used;

void rb_note_unfollowed_calls(const struct rb_module *library) {
    if (library && rb_may_hide_order(library))
        rb_forbid_stale_loads(library->name);
}

/* These interrupt every other processor, and some programs use them as a fence for that. */
static bool is_remote_fence(const char *name) {
    return rb_begins_with_any(name, (const char *[]){"mprotect", "madvise", "munmap", NULL});
}

static void *relayed(struct rb_import import) {
    uintptr_t address = (uintptr_t)import.address;
    const struct rb_module *library = rb_module_holding(address);
    if (!library || address < library->elf.code.start || address >= library->elf.code.end ||
        !(rb_may_hide_order(library) || (library->is_c_library && is_remote_fence(import.name))))
        return import.address;
    /* A relay's address would not compare equal to the function's. */
    if (!import.is_only_called || relays_used == RB_RELAYS) {
        rb_note_unfollowed_calls(library);
        return import.address;
    }
    rb_relay_targets[relays_used] = import.address;
    return (void *)rb_relays[relays_used++];
}

void rb_follow_prebuilt_calls(const struct rb_module *module) {
    rb_redirect_imports(&module->elf, relayed);
}
