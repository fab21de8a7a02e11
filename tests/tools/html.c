/* explain --html, in a real browser. */
#include "tests/support/support.h"

#include <stdio.h>

TestSuite(html, .init = rb_test_enter, .fini = rb_test_leave);

static const json_t *use_in_chromium(const char *page) {
    rb_test_write("used.html",
                  rb_test_format("%s<script>%s</script>", rb_test_read(page),
                                 rb_test_read(rb_test_source("tests/tools/programs/use_page.js"))));
    const char *dom =
        rb_test_expect(
            0, rb_test_start(WORDS("chromium", "--headless", "--no-sandbox", "--disable-gpu",
                                   "--user-data-dir=profile", "--disable-background-networking",
                                   "--window-size=1400,900", "--dump-dom", "used.html")))
            ->out;
    const char *seen = strstr(dom, ">seen:");
    cr_assert_not_null(seen, "the page's script failed");
    seen += strlen(">seen:");
    g_autofree char *json = g_uri_unescape_segment(seen, strchr(seen, ':'), NULL);
    return rb_test_parse(json);
}

Test(html, a_hundred_thousand_events_can_be_browsed_and_markup_stays_text) {
    g_autofree char *browser = g_find_program_in_path("chromium");
    if (!browser) {
        puts("SKIPPED the test of explain --html: chromium is not installed");
        (void)fflush(stdout);
        cr_skip_test();
    }
    const char *markup = "</script><img src=x onerror=window.bad=1>";
    const char *program = BUILD("tests/tools/programs/long_markup.c", "-O1");
    const char *trace = rb_test_text(REPORT(1, "run", "--fail-fast", program), "findings.0.trace");
    RACEBENCH(0, "explain", trace, "--html", "page.html");
    const json_t *seen = use_in_chromium("page.html");

    cr_assert_eq(rb_test_number(seen, "lanes"), 3);
    cr_assert_eq(rb_test_number(seen, "marked"), 4);
    cr_assert_gt(rb_test_number(seen, "locks"), 0);
    cr_assert_str_eq(rb_test_text(seen, "held"), "Holds lock");
    rb_test_contains(rb_test_text(seen, "stack"), "long_markup.c:18");

    cr_assert_gt(rb_test_number(seen, "rows"), 100000);
    cr_assert_lt(rb_test_number(seen, "drawn"), 100);
    rb_test_contains(rb_test_text(seen, "found"), "Event 77777: ");
    cr_assert_eq(rb_test_number(seen, "chosen"), 1);
    cr_assert_eq(rb_test_number(seen, "failure"), 1);

    cr_assert_eq(rb_test_number(seen, "injected"), 0);
    for (const char *const *field = WORDS("source", "message", "output", "found"); *field; field++)
        rb_test_contains(rb_test_text(seen, *field), markup);
}
