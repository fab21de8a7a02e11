// Leaves the mark that its argument names on its process, and fails if it finds one from an earlier
// schedule. Without racebench, which starts it anew each time, it could never fail.
#define _GNU_SOURCE
#include <racebench/racebench.h>

#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *mark;
static int global, *early_block, early_file, first_free_fd;
static char *early_mapping, read_into[8192];
static _Thread_local int local;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool is(const char *name) {
    return strcmp(mark, name) == 0;
}

static void use_files(void) {
    assert(read(early_file, read_into + 4096, 4) == 4 && memcmp(read_into + 4097, "ELF", 3) == 0);
    FILE *file = fopen("/proc/self/exe", "r");
    assert(file && fileno(file) == first_free_fd && fgetc(file) == 0x7f);
}

static void use_mappings(void) {
    assert(early_mapping[5000]++ == 0);
    char *fresh = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(fresh == early_mapping + 3 * 4096L && fresh[100]++ == 0);
    mprotect(fresh, 4096, PROT_READ);
}

static void *work(void *unused) {
    assert(local++ == 0);
    pthread_mutex_lock(&lock);
    assert(global++ == 0 && early_block[2000]++ == 0 && read_into[4096] == 0);
    if (is("prints"))
        printf("a line, and half of one\nthat stays buffered");
    if (is("files"))
        use_files();
    if (is("mappings"))
        use_mappings();
    if (is("leaks")) {
        char *leaked = calloc(1, 1U << rb_random(25));
        assert(leaked[0]++ == 0);
    }
    if (is("signals"))
        assert(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
    if (is("umask") && rb_random(8) == 0)
        assert(umask(0777) != 0777);
    if (is("unmaps") && rb_random(8) == 0)
        munmap(early_mapping, 8192);
    else
        assert(early_mapping[0] == 0);
    if (is("crashes") && rb_random(2))
        *(volatile int *)unused = 1;
    if (!is("deadlocks") || rb_random(2))
        pthread_mutex_unlock(&lock);
    return unused;
}

int main(int argc, char **argv) {
    mark = argv[argc - 1];
    early_block = calloc(4096, sizeof *early_block);
    early_mapping = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    early_file = open("/proc/self/exe", O_RDONLY);
    first_free_fd = dup(early_file);
    close(first_free_fd);
    int on_stack = 0;
    rb_snapshot();

    pthread_t thread;
    assert(local++ == 0 && (*(volatile int *)&on_stack)++ == 0);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    pthread_mutex_lock(&lock);
    return 0;
}
