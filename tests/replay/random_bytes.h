#ifndef RB_TESTS_REPLAY_RANDOM_BYTES_H
#define RB_TESTS_REPLAY_RANDOM_BYTES_H

#include <glib.h>

/* Up to seven bytes, none of them NUL. The caller frees them. */
static inline char *random_bytes(GRand *random) {
    char *bytes = g_malloc0(8);
    for (int i = g_rand_int_range(random, 0, 8); i-- > 0;)
        bytes[i] = (char)g_rand_int_range(random, 1, 256);
    return bytes;
}

#endif
