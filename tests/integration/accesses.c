/* Two threads race, in a way that a compiler would hide if left to itself. argv[1] names the way.
 * driver.bats finds each way's lines by the comments that end them. */
#include <pthread.h>
#include <string.h>

#define SEPARATE __attribute__((noinline)) void

struct point {
    int x, y, z;
};

struct point points[64], copy;
int sums[64];
char text[512];
size_t length = 40;

SEPARATE disturb(void) {
    points[1].x = 1; /* loop fields copy branch */
    text[1] = 1;     /* memcpy builtin */
}

SEPARATE loop(void) {
    int *words = (int *)points;
    for (int i = 0; i < 64; i++)
        sums[i] += words[i]; /* loop */
}

SEPARATE fields(void) {
    for (int i = 0; i < 64; i++)
        sums[i] = points[i].x + points[i].y + points[i].z; /* fields */
}

SEPARATE struct_copy(void) {
    copy = points[1]; /* copy */
}

SEPARATE fortified_copy(void) {
    memcpy(text, text + 64, length); /* memcpy */
}

SEPARATE builtin(void) {
    __builtin_memset(text, 0, 400); /* builtin */
}

SEPARATE branch(void) {
    if (length > 40) {
        sums[0] = 1;
        points[2].x = 2;
    } else {
        sums[1] = 1;
        points[1].x = 2; /* branch */
    }
}

static void *start(void *unused) {
    disturb();
    return unused;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"loop", loop},        {"fields", fields},
                {"copy", struct_copy}, {"memcpy", fortified_copy},
                {"builtin", builtin},  {"branch", branch}};
    pthread_t thread;
    pthread_create(&thread, NULL, start, NULL);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (argc > 1 && strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    return pthread_join(thread, NULL);
}
