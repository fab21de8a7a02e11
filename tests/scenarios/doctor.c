/* What 'racebench doctor' says of oneDNN. */
#include "tests/support/support.h"

#include <string.h>

TestSuite(doctor, .init = rb_test_enter, .fini = rb_test_leave);

static const json_t *onednn_check(void) {
    g_setenv("PATH", "/no-other-tools", true); /* their checks then end at once */
    const json_t *report = rb_test_parse(RACEBENCH(0, "doctor", "--json")->out);
    for (size_t i = 0; i < rb_test_length(report, "checks"); i++) {
        const json_t *check = json_array_get(rb_test_at(report, "checks"), i);
        if (strcmp(rb_test_text(check, "name"), "onednn") == 0)
            return check;
    }
    cr_assert_fail("doctor has no check of onednn");
    return NULL;
}

Test(doctor, onednn_works_when_a_model_gives_the_references_scores) {
    const json_t *check = onednn_check();
    cr_expect(rb_test_flag(check, "works"), "%s", rb_test_text(check, "detail"));
}

Test(doctor, onednn_fails_when_it_gives_wrong_numbers_even_consistently) {
    g_setenv("LD_PRELOAD", FORGETFUL_ONEDNN, true);
    const json_t *check = onednn_check();
    cr_expect_not(rb_test_flag(check, "works"));
    rb_test_contains(rb_test_text(check, "detail"), "values differ");
    rb_test_contains(rb_test_text(check, "remedy"), "another oneDNN");
}
