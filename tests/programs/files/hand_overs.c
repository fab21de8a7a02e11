// options: --private
// Each way of telling another thread through the file system orders what came before it.
#include "../both.h"
#include "text.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

static int count;

static void count_under_lock(void) {
    int lock = open("lock", O_RDONLY);
    assert(flock(lock, LOCK_EX) == 0);
    count++;
    close(lock);
}

static void spool(void) {
    count++;
    put_text("spool/job", O_CREAT, "");
}

static bool has_job(void) {
    DIR *folder = opendir("spool");
    bool found = false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        found |= strcmp(entry->d_name, "job") == 0;
    closedir(folder);
    return found;
}

static void await_job(void) {
    while (!has_job())
        usleep(1000);
    count++;
}

static void publish_folder(void) {
    count++;
    assert(rename("spool", "done") == 0);
}

static void await_folder(void) {
    while (is_missing("done/job"))
        usleep(1000);
    count++;
}

int main(void) {
    put_text("lock", O_CREAT, "");
    mkdir("spool", 0700);
    run_both(count_under_lock, count_under_lock);
    run_both(spool, await_job);
    run_both(publish_folder, await_folder);
    assert(count == 6);
}
