// options: --private
// A file that is open at the snapshot has the same contents and offset in every schedule, and its
// descriptor and its path stay one file.
#include "../both.h"
#include "text.h"

#include <racebench/racebench.h>

static int journal;

static void append(void) {
    assert(write(journal, "+", 1) == 1);
}

int main(void) {
    journal = open("journal", O_RDWR | O_CREAT | O_TRUNC, 0600);
    assert(write(journal, "start", 5) == 5);
    rb_snapshot();
    assert(lseek(journal, 0, SEEK_CUR) == 5 && has_text("journal", "start"));
    run_both(append, append);
    assert(has_text("journal", "start++"));
}
