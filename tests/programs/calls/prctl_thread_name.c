// A name set by prctl is the calling thread's alone.
#define _GNU_SOURCE
#include "../both.h"

#include <assert.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void keep_name(const char *name) {
    char read_back[16];
    prctl(PR_SET_NAME, name);
    usleep(1000);
    prctl(PR_GET_NAME, read_back);
    assert(strcmp(read_back, name) == 0);
}

static void one(void) {
    keep_name("one");
}

static void two(void) {
    keep_name("two");
}

int main(void) {
    run_both(one, two);
}
