#include "scheduler/arch/thread_layout.h"
#include "scheduler/base/addresses.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/mode.h"
#include "scheduler/base/system.h"
#include "scheduler/base/upcalls.h"
#include "scheduler/worker/proc.h"
#include "scheduler/worker/restore.h"

#include <sys/mman.h>

/* Past this many pages, copying them all costs more than a fork's faults on those written. */
enum { MAX_PAGES = 8192, MAX_REGIONS = 16384 };

struct region {
    struct rb_extent memory;
    int protection;
    uint8_t *is_dirty; /* for each page */
};

static struct dirty {
    _Alignas(RB_PAGE) char copies[MAX_PAGES][RB_PAGE];
    uintptr_t pages[MAX_PAGES];
    size_t page_count;
    size_t region_count;
    struct region regions[MAX_REGIONS];
    size_t flags_used;
    uint8_t flags[RB_GIB];
} * dirty;

static void add_region(struct rb_extent memory, int protection) {
    size_t pages = (memory.end - memory.start) / RB_PAGE;
    if (dirty->region_count == MAX_REGIONS || pages > sizeof dirty->flags - dirty->flags_used) {
        rb_restore_give_up("the program has too many mappings");
        return;
    }
    dirty->regions[dirty->region_count++] =
        (struct region){memory, protection, dirty->flags + dirty->flags_used};
    dirty->flags_used += pages;
}

static bool is_ours(uintptr_t address) {
    return (address >= RB_RESERVED_BASE && address < RB_SLOTS_END) ||
           (address >= RB_DETECTOR_BASE && address < RB_DETECTOR_END);
}

static void add_mapping(const struct rb_mapping *mapping) {
    if (mapping->protection & PROT_WRITE && !mapping->shared && !is_ours(mapping->memory.start))
        add_region(mapping->memory, mapping->protection);
}

static struct region *region_at(uintptr_t address) {
    for (struct region *region = dirty->regions; region < dirty->regions + dirty->region_count;
         region++)
        if (address >= region->memory.start && address < region->memory.end)
            return region;
    return NULL;
}

static void protect(uintptr_t start, uintptr_t end, int protection) {
    if (rb_process.restores && start < end &&
        rb_syscall(SYS_mprotect, start, end - start, protection) < 0)
        rb_restore_give_up("the program's memory cannot be write-protected");
}

bool rb_dirty_fault(uintptr_t address) {
    uintptr_t page = rb_round_down(address, RB_PAGE);
    struct region *region = dirty ? region_at(page) : NULL;
    if (!region || region->is_dirty[(page - region->memory.start) / RB_PAGE])
        return false;
    if (dirty->page_count == MAX_PAGES) {
        rb_restore_give_up("schedules write more than %d MiB of the snapshot",
                           MAX_PAGES * RB_PAGE >> 20);
        return true;
    }
    region->is_dirty[(page - region->memory.start) / RB_PAGE] = 1;
    memcpy(dirty->copies[dirty->page_count], (void *)page, RB_PAGE);
    dirty->pages[dirty->page_count++] = page;
    protect(page, page + RB_PAGE, region->protection);
    return true;
}

void rb_dirty_prepare(uintptr_t address, size_t size) {
    if (address >= RB_SLOTS_BASE && address < RB_SLOTS_END)
        return;
    for (uintptr_t page = rb_round_down(address, RB_PAGE); page < address + size; page += RB_PAGE)
        rb_dirty_fault(page);
}

void rb_dirty_watch(const struct rb_extent *extra, size_t extra_count) {
    dirty = rb_reserve_kept(sizeof *dirty);
    if (!rb_visit_mappings(add_mapping))
        rb_restore_give_up("/proc/self/maps cannot be read");
    for (size_t i = 0; i < extra_count; i++)
        add_region(extra[i], PROT_READ | PROT_WRITE);

    struct rb_extent kept = rb_pages_that_kernel_writes(rb_first_thread_handle());
    rb_dirty_prepare(kept.start, kept.end - kept.start);
    for (size_t i = 0; i < dirty->region_count; i++) {
        struct rb_extent memory = dirty->regions[i].memory;
        int read_only = dirty->regions[i].protection & ~PROT_WRITE;
        protect(memory.start, RB_MIN(memory.end, kept.start), read_only);
        protect(RB_MAX(memory.start, kept.end), memory.end, read_only);
    }
}

void rb_dirty_release(void) {
    for (const struct region *region = dirty->regions;
         region < dirty->regions + dirty->region_count; region++)
        rb_syscall(SYS_mprotect, region->memory.start, region->memory.end - region->memory.start,
                   region->protection);
    dirty->region_count = 0;
}

void rb_dirty_restore(void) {
    for (size_t i = 0; i < dirty->page_count; i++)
        memcpy((void *)dirty->pages[i], dirty->copies[i], RB_PAGE);
}
