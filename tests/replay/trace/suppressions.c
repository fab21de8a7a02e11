#include "replay/trace/suppressions.h"

#include <criterion/criterion.h>

Test(pattern, matches_as_in_thread_sanitizer) {
    static const struct {
        const char *pattern;
        const char *text;
        bool matches;
    } cases[] = {
        {"push", "queue_push_all", true},
        {"^push", "queue_push", false},
        {"^queue", "queue_push", true},
        {"push$", "queue_push", true},
        {"queue$", "queue_push", false},
        {"q*e*push", "queue_push", true},
        {"push*queue", "queue_push", false},
        {"^*push", "queue_push", true},
        {"queue*$", "queue_push", true},
        {"get$", "get_target", false},
        {"Push", "push", false},
        {"p?sh", "push", false},
        {"*", "x", true},
        {"*", "", false},
        {"*", NULL, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        cr_assert_eq(rb_pattern_matches(cases[i].pattern, cases[i].text), cases[i].matches, "%s",
                     cases[i].pattern);
}
