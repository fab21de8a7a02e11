#include "scheduler/core/now.h"
#include "scheduler/detect/tsan/interface.h"

enum { REMEMBERED = 1 << 18 };

static struct past_access {
    struct rb_extent bytes;
    rb_site site;
    uint32_t thread;
    uint32_t event;
} accesses[REMEMBERED];
static size_t count;

void rb_remember_access(const struct rb_thread *self, uintptr_t address, size_t size,
                        rb_site site) {
    accesses[count++ % REMEMBERED] =
        (struct past_access){{address, address + size}, site, rb_number(self), rb_now.events};
}

uint32_t rb_event_of_access(const struct rb_thread *thread, uintptr_t address, rb_site site) {
    for (size_t age = 1; age <= RB_MIN(count, REMEMBERED); age++) {
        const struct past_access *access = &accesses[(count - age) % REMEMBERED];
        if (access->site == site && access->thread == rb_number(thread) &&
            address >= rb_round_down(access->bytes.start, sizeof(uint64_t)) &&
            address < access->bytes.end)
            return access->event;
    }
    return 0;
}
