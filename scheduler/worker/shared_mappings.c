#include "scheduler/base/addresses.h"
#include "scheduler/base/channel.h"
#include "scheduler/base/lifetime.h"
#include "scheduler/base/system.h"
#include "scheduler/worker/proc.h"
#include "scheduler/worker/restore.h"

#include <sys/mman.h>

/* Only the pages that have been touched are kept, since such a mapping may be vast. */
static RB_TABLE struct image {
    struct rb_extent memory;
    uint8_t *is_touched;
    char *pages; /* at the same offsets */
} images[256];
static size_t image_count;

static void copy_touched(const struct image *image, char *to, const char *from) {
    for (size_t at = 0; at < image->memory.end - image->memory.start; at += RB_PAGE)
        if (image->is_touched[at / RB_PAGE] & 1)
            memcpy(to + at, from + at, RB_PAGE);
}

static void take_image(const struct rb_mapping *mapping) {
    struct rb_extent memory = mapping->memory;
    size_t size = memory.end - memory.start;
    if (!mapping->is_shared_anonymous || !(mapping->protection & PROT_WRITE) ||
        memory.start - RB_SHARED_BASE < RB_SHARED_SIZE)
        return;
    if (image_count == RB_COUNT(images))
        rb_refuse("the program has more than the limit of %zu shared mappings at its snapshot",
                  image_count);
    struct image *image = &images[image_count++];
    *image = (struct image){memory, rb_reserve_kept(size / RB_PAGE), rb_reserve_kept(size)};
    rb_syscall(SYS_mincore, memory.start, size, image->is_touched);
    copy_touched(image, image->pages, (const char *)memory.start);
}

void rb_shared_mappings_note(void) {
    rb_visit_mappings(take_image);
}

bool rb_has_shared_mappings(void) {
    return image_count > 0;
}

void rb_shared_mappings_rewind(void) {
    for (const struct image *image = images; image < images + image_count; image++) {
        rb_syscall(SYS_madvise, image->memory.start, image->memory.end - image->memory.start,
                   MADV_REMOVE);
        copy_touched(image, (char *)image->memory.start, image->pages);
    }
}
