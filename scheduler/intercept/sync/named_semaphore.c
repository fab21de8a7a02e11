#include "scheduler/intercept/sync/named_semaphore.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/intercept/sync/sync.h"

#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>

enum { MAX_SEMAPHORES = 4096, LONGEST_NAME = NAME_MAX - (sizeof "sem." - 1) };

/* A slot is used once in a schedule, so one that is unlinked stays valid while it is open. */
static struct named {
    sem_t semaphore;
    uint64_t name; /* its hash, or 0 once it is unlinked */
} * table, *at_snapshot;
static RB_TRAVELS size_t count;

void rb_named_semaphores_init(void) {
    table = rb_reserve_shared(2 * sizeof *table * MAX_SEMAPHORES);
    at_snapshot = table + MAX_SEMAPHORES;
}

void rb_named_semaphores_snapshot(void) {
    memcpy(at_snapshot, table, count * sizeof *table);
}

void rb_named_semaphores_rewind(void) {
    memcpy(table, at_snapshot, count * sizeof *table);
}

/* The event of looking the name up. Returns an error number, or else 0. */
static int look_up(const char *name, uintptr_t caller, struct named *found, struct named **entry) {
    rb_access_text_for(caller, name, SIZE_MAX, 0);
    name += strspn(name, "/");
    if (!*name || strchr(name, '/'))
        return EINVAL;
    if (strlen(name) > LONGEST_NAME)
        return ENAMETOOLONG;
    rb_need_search(); /* the table is shared, so no later snapshot would hold it */
    if (rb_self) {
        struct rb_object *names =
            rb_step(rb_self, RB_OP_OTHER, (uintptr_t)&count, rb_site_at(caller));
        rb_acquire(rb_self, names);
        rb_release(rb_self, names);
    }
    found->name = rb_hash_text(name) | 1;
    for (*entry = table; *entry < table + count; ++*entry)
        if ((*entry)->name == found->name)
            return 0;
    return ENOENT;
}

RB_DEFINE_AS("sem_open", sem_t *, open_semaphore, const char *name, int flags, mode_t mode,
             unsigned value) {
    if (!rb_is_controlled())
        return RB_REAL_AS("sem_open", open_semaphore)(name, flags, mode, value);
    struct named fresh, *entry;
    int error = look_up(name, RB_CALLER_ADDRESS, &fresh, &entry);
    if (!error && flags & O_CREAT && flags & O_EXCL)
        error = EEXIST;
    if (error == ENOENT && flags & O_CREAT) {
        if (count == MAX_SEMAPHORES)
            rb_refuse("a schedule makes more than the limit of %d named semaphores",
                      MAX_SEMAPHORES);
        error = RB_REAL(sem_init)(&fresh.semaphore, true, value) ? errno : 0;
        if (!error)
            table[count++] = fresh;
    }
    return rb_failure(error) ? SEM_FAILED : &entry->semaphore;
}

RB_INTERCEPTOR int sem_close(sem_t *semaphore) {
    if (!rb_is_controlled())
        return RB_REAL(sem_close)(semaphore);
    return rb_failure((uintptr_t)semaphore - (uintptr_t)table < count * sizeof *table ? 0 : EINVAL);
}

RB_INTERCEPTOR int sem_unlink(const char *name) {
    if (!rb_is_controlled())
        return RB_REAL(sem_unlink)(name);
    struct named wanted, *entry;
    int error = look_up(name, RB_CALLER_ADDRESS, &wanted, &entry);
    if (!error)
        entry->name = 0;
    return rb_failure(error == EINVAL ? ENOENT : error);
}
