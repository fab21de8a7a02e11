#include "tools/driver/dry_run.h"

#include <argz.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Cuts the next word from a tool's command line, in place. Both compilers quote with "" and \. */
static char *next_word(char **cursor) {
    char *from = *cursor + strspn(*cursor, " \n");
    if (!*from)
        return NULL;
    char *word = from, *to = from;
    for (bool quoted = false; *from && (quoted || !strchr(" \n", *from)); from++) {
        if (*from == '"') {
            quoted = !quoted;
            continue;
        }
        if (*from == '\\' && from[1])
            from++;
        *to++ = *from;
    }
    *cursor = *from ? from + 1 : from;
    *to = '\0';
    return word;
}

static int read_tool(char *line, struct rb_dry_run *dry_run) {
    bool linker = false, dynamic = false, shared = false, partial = false;
    for (const char *word; (word = next_word(&line));) {
        linker |= !strcmp(word, "--eh-frame-hdr") || !strcmp(word, "--start-group");
        dynamic |= !strcmp(word, "-dynamic-linker");
        shared |= !strcmp(word, "-shared");
        partial |= !strcmp(word, "-r");
        if (argz_add(&dry_run->words, &dry_run->words_size, word))
            return ENOMEM;
    }
    if (linker)
        dry_run->product = partial   ? RB_PRODUCT_PARTIAL_LINK
                           : shared  ? RB_PRODUCT_SHARED_LIBRARY
                           : dynamic ? RB_PRODUCT_EXECUTABLE
                                     : RB_PRODUCT_STATIC_EXECUTABLE;
    else if (dry_run->product == RB_PRODUCT_NOTHING)
        dry_run->product = RB_PRODUCT_UNLINKED;
    return 0;
}

/* The answer has the compiler's version, and an indented line for each tool that it would run. */
static int read_answer(FILE *answer, struct rb_dry_run *dry_run) {
    char *line = NULL;
    size_t capacity = 0;
    int error = 0;
    while (!error && getline(&line, &capacity, answer) > 0) {
        if (line[0] == ' ')
            error = read_tool(line, dry_run);
        else
            dry_run->clang |= !strncmp(line, "InstalledDir:", strlen("InstalledDir:"));
    }
    free(line);
    return error;
}

int rb_dry_run_compiler(char *const *command, struct rb_dry_run *dry_run) {
    *dry_run = (struct rb_dry_run){0};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    /* The real command must find its input unread, and be the only one to print. */
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    int error = posix_spawnp(&child, command[0], &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return error;
    }
    FILE *answer = fdopen(ends[0], "r");
    if (!answer)
        return errno;
    error = read_answer(answer, dry_run);
    fclose(answer);
    waitpid(child, NULL, 0);
    return error;
}

const char *rb_dry_run_find(const struct rb_dry_run *dry_run, const char *start,
                            const char *after) {
    while ((after = argz_next(dry_run->words, dry_run->words_size, after)))
        if (!strncmp(after, start, strlen(start)))
            break;
    return after;
}
