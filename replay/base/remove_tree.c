/* Only system calls are used: nftw and opendir allocate, which a signal handler must not. */
#include "replay/base/remove_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_DEPTH = 16, /* each level holds a descriptor */
    MAX_RETRIES = 50,
    RETRY_MILLISECONDS = 10
};

struct removal {
    int top;          /* the outermost folder */
    unsigned hoisted; /* folders moved there so far */
};

/* Moves a folder that lies too deep to the top, where the next pass finds it. */
static void hoist(struct removal *removal, int parent, const char *name) {
    char fresh[] = "deep-aaaaaaaa";
    char *digit = strchr(fresh, '-') + 1;
    for (unsigned rest = removal->hoisted; rest != 0; rest /= 16)
        *digit++ = (char)('a' + rest % 16);
    removal->hoisted += renameat(parent, name, removal->top, fresh) == 0;
}

static bool remove_entry(struct removal *removal, int parent, const char *name, int depth);

static void remove_entries(struct removal *removal, int folder, int depth) {
    _Alignas(struct dirent64) char buffer[4096];
    for (ssize_t size = 0; (size = getdents64(folder, buffer, sizeof buffer)) > 0;) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer + at);
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                remove_entry(removal, folder, entry->d_name, depth);
            at += entry->d_reclen;
        }
    }
}

/* Returns false if it is a folder that is still not empty, so that another pass may help. */
static bool remove_entry(struct removal *removal, int parent, const char *name, int depth) {
    /* A mount point gives EBUSY, and not ENOTEMPTY. */
    if (unlinkat(parent, name, 0) == 0 || unlinkat(parent, name, AT_REMOVEDIR) == 0 ||
        errno != ENOTEMPTY)
        return true;
    fchmodat(parent, name, S_IRWXU, 0);
    if (depth == MAX_DEPTH) {
        hoist(removal, parent, name);
        return false;
    }
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return false;
    if (depth == 0)
        removal->top = folder;
    remove_entries(removal, folder, depth + 1);
    close(folder);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

void rb_remove_tree(const char *path) {
    struct removal removal = {0};
    for (int retries = 0; retries < MAX_RETRIES;) {
        unsigned hoisted = removal.hoisted;
        if (remove_entry(&removal, AT_FDCWD, path, 0))
            return;
        if (removal.hoisted == hoisted) {
            poll(NULL, 0, RETRY_MILLISECONDS);
            retries++;
        }
    }
}
