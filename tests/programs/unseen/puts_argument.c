// expect: data-race
// One thread prints a string that another edits.
#define _GNU_SOURCE
#include "../both.h"

#include <stdio.h>

static char status[] = "idle";

static void show(void) {
    fputs(status, stdout); // cause
}

static void edit(void) {
    status[0] = 'I'; // cause
}

int main(void) {
    run_racing(show, edit);
}
