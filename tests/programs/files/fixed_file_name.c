// options: --private --jobs 2
// A test with a scratch file of a fixed name passes with any number of jobs.
#include "../both.h"

#include <assert.h>
#include <stdio.h>

static FILE *scratch;

static void print(void) {
    fputs("x", scratch);
}

int main(void) {
    scratch = fopen("scratch.txt", "w");
    run_both(print, print);
    fclose(scratch);
    char text[8];
    scratch = fopen("scratch.txt", "r");
    assert(scratch && fread(text, 1, sizeof text, scratch) == 2);
    fclose(scratch);
    remove("scratch.txt");
}
