/* Paths and files, in a tree that was there before the program: calls_test.c makes one for each
 * seed. */
#include "../calls.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char tree_name[32];
static int tree, files[2];

#define SOME_PATH                                                                                  \
    PICK_TEXT("old", "old", "new", "link", "dangling", "full", "full/old", "full/new",             \
              "full/deep", "full/deep/old", "empty", "empty/new", "new/new", "new/old", "way/old", \
              "way/new", "full/../old", "old/new", "full/", "./empty")

/* Both ways of naming a file: from a folder's descriptor, and from the working folder. */
static const char *from_here(const char *path) {
    static char paths[2][64];
    static unsigned count;
    char *room = paths[count++ % 2];
    snprintf(room, sizeof *paths, "%s/%s", tree_name, path);
    return room;
}

static void begin(void) {
    static int count;
    snprintf(tree_name, sizeof tree_name, "tree%d", count++);
    tree = open(tree_name, O_RDONLY | O_DIRECTORY);
    files[0] = files[1] = -1;
}

static void show_status(const struct stat *status) {
    SHOW(status->st_mode & S_IFMT);
    if (!S_ISDIR(status->st_mode)) {
        SHOW(status->st_size);
        SHOW(status->st_mode);
    }
}

static void look(const char *path) {
    struct stat status;
    char target[32] = "";
    if (CALL(fstatat(tree, path, &status, PICK(0, AT_SYMLINK_NOFOLLOW))) == 0)
        show_status(&status);
    CALL(access(from_here(path), R_OK));
    CALL(readlinkat(tree, path, target, sizeof target));
    char *real = realpath(from_here(path), NULL);
    SHOW(real ? strlen(strstr(real, tree_name)) : 0);
    free(real);
}

static void list(const char *path) {
    struct dirent **entries;
    long count = CALL(scandir(from_here(path), &entries, NULL, alphasort));
    for (long i = 0; i < count; i++) {
        SHOW(entries[i]->d_name[0] + strlen(entries[i]->d_name));
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

static void use(int *file) {
    char bytes[8] = "written";
    struct stat status;
    switch (below(7)) {
    case 0:
        close(*file);
        *file = -1;
        int flags = (int)PICK(O_RDONLY, O_RDWR, O_RDWR | O_CREAT, O_WRONLY | O_CREAT | O_EXCL,
                              O_WRONLY | O_TRUNC, O_WRONLY | O_APPEND, O_RDONLY | O_NOFOLLOW);
        CALL((*file = openat(tree, SOME_PATH, flags, 0600)) >= 0);
        break;
    case 1:
        CALL(write(*file, bytes, PICK(1, 7)));
        break;
    case 2:
        if (CALL(pread(*file, bytes, sizeof bytes, 0)) > 0)
            SHOW(bytes[0]);
        break;
    case 3:
        if (CALL(fstat(*file, &status)) == 0)
            show_status(&status);
        break;
    case 4:
        CALL(fchmod(*file, 0700));
        break;
    case 5:
        CALL(ftruncate(*file, 2));
        break;
    default:
        CALL(read(*file, bytes, 3));
    }
}

static void use_stream(const char *path) {
    const char *mode = PICK_TEXT("r", "w", "a", "r+", "wx");
    FILE *stream;
    if (!CALL((stream = fopen(from_here(path), mode)) != NULL))
        return;
    SHOW(*mode == 'r' ? getc(stream) : fputs("text", stream) >= 0);
    CALL(fclose(stream));
}

/* Which of the faults of two paths the kernel finds first is its own business. */
static bool succeeds(int result) {
    errno = UNTOUCHED;
    return result == 0;
}

static void change(const char *path) {
    switch (below(8)) {
    case 0:
        CALL(mkdirat(tree, path, 0700));
        break;
    case 1:
        CALL(unlinkat(tree, path, PICK(0, AT_REMOVEDIR)));
        break;
    case 2:
        CALL(remove(from_here(path)));
        break;
    case 3:
        CALL(symlinkat(PICK_TEXT("old", "full", "new"), tree, path));
        break;
    case 4:
        CALL(truncate(from_here(path), 1));
        break;
    case 5:
        SHOW(succeeds(linkat(tree, path, tree, SOME_PATH, 0)));
        break;
    default:
        SHOW(succeeds(rename(from_here(path), from_here(SOME_PATH))));
    }
}

static void step(void) {
    unsigned kind = below(10);
    if (kind < 3)
        use(&files[pick_below("file", 2)]);
    else if (kind < 6)
        change(SOME_PATH);
    else if (kind < 8)
        look(SOME_PATH);
    else if (kind == 8)
        list(PICK_TEXT(".", "full", "empty", "new", "way"));
    else
        use_stream(SOME_PATH);
}

static void end(void) {
    list(".");
    close(files[0]);
    close(files[1]);
    close(tree);
}

FAMILY(file, .begin = begin, .step = step, .end = end);
