/* explain --html, in a real browser. Starting one takes most of a test's time, so each test takes
 * one page through several checks. */
#include "tests/tools/browser.h"

static void leave(void) {
    rb_browser_stop();
    rb_test_leave();
}

TestSuite(html, .init = rb_test_enter, .fini = leave);

/* Returns the trace. */
static const char *open_page_of(const char *source) {
    rb_browser_start();
    const char *program = BUILD(source, "-O1");
    const char *trace = rb_test_text(REPORT(1, "run", "--fail-fast", program), "findings.0.trace");
    RACEBENCH(0, "explain", trace, "--html", "page.html");
    rb_browser_open("page.html");
    return trace;
}

static void reads(const char *selector, const char *part) {
    rb_test_contains(rb_browser_text(selector), part);
}

static void holds(const char *condition) {
    cr_assert_str_eq(rb_browser_value(condition), "true", "false: %s", condition);
}

/* From the lanes, and in the place of what the box holds. */
static void find(const char *text) {
    rb_browser_press("Escape");
    rb_browser_type(rb_test_format("/%s", text));
}

static void check_typing(void) {
    const char *chosen = rb_browser_text("#event");
    rb_browser_click("#find", "");
    rb_browser_type("fnpm/x"); /* all but the last are keys of the page */
    rb_browser_press("Backspace");
    cr_assert_str_eq(rb_browser_value("document.activeElement.value"), "fnpm/");
    cr_assert_str_eq(rb_browser_text("#event"), chosen);
    cr_assert_str_eq(rb_browser_text("#matches"), "No match");
    rb_browser_press("Tab");
    holds("document.activeElement.id != 'find'");
    rb_browser_type("f");
    reads("#event", "fails the assertion");
}

static void check_matches(void) {
    find("Writes Balance");
    cr_assert_str_eq(rb_browser_text("#matches"), "2 matches");
    cr_assert_eq(rb_browser_count(".line.found"), 2);
    rb_browser_press("Enter");
    cr_assert_str_eq(rb_browser_text("#matches"), "1 of 2 matches");
    rb_browser_press("Shift+Enter");
    cr_assert_str_eq(rb_browser_text("#matches"), "2 of 2 matches");
    reads("#source .here", "balance = seen + 10;");

    find("thread 2 starts");
    cr_assert_str_eq(rb_browser_text("#matches"), "1 match, 1 hidden");
    reads(".gap .found", "1 found");
    rb_browser_press("Enter");
    reads(".line.chosen", "starts");
    find("deposit");
    reads("#matches", "16 matches");
    find("9999");
    cr_assert_str_eq(rb_browser_text("#matches"), "No match");
}

static void check_back(bool all) {
    rb_browser_click("#all", "");
    const char *count = rb_browser_text("#count");
    rb_browser_open(rb_test_write("other.html", "<p>Elsewhere"));
    rb_browser_back();
    holds(all ? "document.querySelector('#all').checked"
              : "!document.querySelector('#all').checked");
    cr_assert_eq(rb_browser_count(".gap") == 0, all);
    cr_assert_str_eq(rb_browser_text("#count"), count);
}

Test(html, find_takes_keys_and_counts_hidden_rows_and_back_keeps_the_checkbox_right) {
    open_page_of("tests/programs/pthread/lost_update.c");
    check_typing();
    check_matches();
    check_back(true);
    check_back(false);
}

Test(html, gaps_say_what_they_hide_and_a_click_marks_every_access) {
    const char *trace = open_page_of("tests/tools/programs/busy_between.c");
    rb_browser_resize(1280, 1400);
    const char *table = RACEBENCH(0, "explain", trace)->out;
    g_auto(GStrv) gaps = g_strsplit(rb_browser_text(".gap .summary"), "|", -1);
    for (size_t i = 0; gaps[i] != NULL; i++)
        rb_test_contains(table, rb_test_format("  %s\n", gaps[i]));
    reads(".gap", "82 writes, 2 switches (ran: thread 2)");

    rb_browser_click(".event.cause .object", "shared");
    reads("#marks", "shared: 42 accesses by 2 threads, 41 writes");
    reads(".gap .marked", "marked");
    rb_browser_click("#show-marked", "");
    cr_assert_eq(rb_browser_count(".gap .marked"), 0);
    rb_browser_click("#fold", "");
    rb_browser_press("Escape");
    cr_assert_eq(rb_browser_count(".event.marked"), 0);

    cr_assert_eq(rb_browser_count(".lane"), 2);
    rb_browser_click(".gap", "82 writes");
    cr_assert_eq(rb_browser_count(".lane"), 3);
    find("writes tally");
    rb_browser_press("Enter");
    rb_browser_press("Escape");
    rb_browser_type("m");
    reads("#marks", "tally: 40 accesses by 1 thread, 40 writes");
    reads(".event.marked", "times more");
}

#define BOX(selector) "document.querySelector('" selector "').getBoundingClientRect()"

Test(html, long_names_fit_and_a_step_that_never_ran_is_labelled) {
    open_page_of("tests/tools/programs/long_names.cpp");
    holds("[...document.querySelectorAll('#scroller, .gutter .place, .lane, .event, #source')]"
          ".every(element => element.scrollWidth <= element.clientWidth)");
    reads(".line.future", "never ranlong_names.cpp:22");
    reads(".line.future", "highest_acknowledged_entry");
    rb_browser_click(".line.future .place", "");
    reads("#event", "Never ran: replication leader stores storage::replication::highest");
    reads("#legend[open]", "never ran");
    holds(BOX("#source") ".left >= " BOX("#scroller") ".right");

    rb_browser_resize(600, 900);
    holds(BOX("#source") ".top >= " BOX("#scroller") ".bottom");
    holds("document.documentElement.scrollWidth <= innerWidth");
}

Test(html, a_hundred_thousand_events_can_be_browsed_and_markup_stays_text) {
    const char *markup = "</script><img src=x onerror=window.bad=1>";
    open_page_of("tests/tools/programs/long_markup.c");
    cr_assert_eq(rb_browser_count(".lane"), 3);
    cr_assert_eq(rb_browser_count(".event.cause"), 4);
    cr_assert_gt(rb_browser_count(".lock"), 0);
    rb_browser_click(".line.chosen .place", "");
    cr_assert_str_eq(rb_browser_text("#held"), "Holds lock");
    reads("#stack", "long_markup.c:18");
    rb_browser_type("m");
    for (const char *const *part =
             WORDS("#source .here", "#message", "#output", "#marked", ".lane");
         *part != NULL; part++)
        reads(*part, markup);

    rb_browser_click("#all", "");
    holds("parseInt(document.querySelector('#count').textContent) > 100000");
    find("77777");
    rb_browser_press("Enter");
    reads("#event", rb_test_format("Event 77777: %s", markup));
    cr_assert_lt(rb_browser_count(".event"), 100);
    cr_assert_eq(rb_browser_count(".line.chosen"), 1);
    rb_browser_click("#failure", "");
    cr_assert_eq(rb_browser_count(".chosen .failure"), 1);
    holds("!document.querySelector('img') && !window.bad");
}

Test(html, a_stale_load_is_outlined_and_gets_a_dashed_arrow_from_the_store_that_it_missed) {
    open_page_of("tests/programs/weak/pool_sleeps_on_work.c");
    reads(".event.stale", "loads a stale");
    reads("#cause", "it no longer fails");
    holds("getComputedStyle(document.querySelector('#rows path')).strokeDasharray != 'none'");
}
