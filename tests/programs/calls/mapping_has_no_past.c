// forks: shmget
// Each thread maps, writes and unmaps only its own memory, at addresses that the other may have
// had.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>

static const size_t page = 4096;

static char *map(char *hint, size_t size) {
    return mmap(hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void use_and_unmap(char *memory, size_t size) {
    memset(memory, 1, size);
    assert(munmap(memory, size) == 0);
}

static void grow_in_place(void) {
    char *memory = map(NULL, page);
    use_and_unmap(memory, mremap(memory, page, 4 * page, 0) == MAP_FAILED ? page : 4 * page);
}

static void ask_for_a_place(void) {
    char *first = map(NULL, page), *second = map(first + page, 4 * page);
    use_and_unmap(first, page);
    use_and_unmap(second, 4 * page);
}

static void attach_a_segment(void) {
    int id = shmget(IPC_PRIVATE, page, 0600);
    char *memory = shmat(id, NULL, 0);
    assert(shmctl(id, IPC_RMID, NULL) == 0);
    *memory = 1;
    assert(shmdt(memory) == 0);
}

int main(void) {
    run_both(grow_in_place, grow_in_place);
    run_both(ask_for_a_place, ask_for_a_place);
    run_both(attach_a_segment, attach_a_segment);
}
