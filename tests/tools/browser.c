/* Speaks the DevTools protocol over --remote-debugging-pipe: JSON messages that each end in a zero
 * byte, to the browser's descriptor 3 and from its descriptor 4. */
#include "tests/tools/browser.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    GPid pid;
    FILE *commands;
    FILE *replies;
    const char *session; /* of the one tab */
    int last_id;
    int loads; /* how often a page has been shown */
} browser;

static const json_t *receive(void) {
    g_autofree char *text = NULL;
    size_t size = 0;
    cr_assert_gt(getdelim(&text, &size, '\0', browser.replies), 0, "chromium ended:\n%s",
                 rb_test_read("chromium.log"));
    const json_t *message = rb_test_parse(text);
    const char *event = json_string_value(json_object_get(message, "method"));
    cr_assert(g_strcmp0(event, "Runtime.exceptionThrown") != 0, "the page's script failed: %s",
              text);
    browser.loads += g_strcmp0(event, "Page.loadEventFired") == 0;
    return message;
}

/* Takes over `parameters`. */
static void send_command(const char *method, json_t *parameters) {
    json_t *command = json_pack("{si ss so ss*}", "id", ++browser.last_id, "method", method,
                                "params", parameters, "sessionId", browser.session);
    json_dumpf(command, browser.commands, JSON_COMPACT);
    json_decref(command);
    (void)fputc('\0', browser.commands);
    (void)fflush(browser.commands);
}

static const json_t *call(const char *method, json_t *parameters) {
    send_command(method, parameters);
    const json_t *reply = receive();
    while (json_integer_value(json_object_get(reply, "id")) != browser.last_id)
        reply = receive();
    cr_assert_null(json_object_get(reply, "error"), "%s: %s", method,
                   rb_test_text(reply, "error.message"));
    return rb_test_at(reply, "result");
}

static const json_t *evaluate(const char *expression) {
    const json_t *result =
        call("Runtime.evaluate", json_pack("{ss sb sb}", "expression", expression, "returnByValue",
                                           true, "awaitPromise", true));
    cr_assert_null(json_object_get(result, "exceptionDetails"), "%s: %s", expression,
                   rb_test_text(result, "result.description"));
    return json_object_get(rb_test_at(result, "result"), "value");
}

/* A frame tells the page of scrolling and resizing, and the next one begins after it has drawn. */
static void settle(void) {
    evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
}

static void spawn(const char *program) {
    int commands[2], replies[2];
    int log = open("chromium.log", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    cr_assert(log >= 0);
    cr_assert(pipe2(commands, O_CLOEXEC) == 0);
    cr_assert(pipe2(replies, O_CLOEXEC) == 0);
    /* Without the cache, Back loads a page anew, as it does whenever the cache has dropped it. */
    const char *const *argv =
        WORDS(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
              "--disable-background-networking", "--disable-component-update", "--disable-sync",
              "--disable-back-forward-cache", "--user-data-dir=profile", "--remote-debugging-pipe",
              "about:blank", geteuid() == 0 ? "--no-sandbox" : NULL);
    cr_assert(g_spawn_async_with_pipes_and_fds(
                  NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, -1, log, log,
                  (const int[]){commands[0], replies[1]}, (const int[]){3, 4}, 2, &browser.pid,
                  NULL, NULL, NULL, NULL),
              "cannot start %s", program);
    close(log);
    close(commands[0]);
    close(replies[1]);
    browser.commands = fdopen(commands[1], "w");
    browser.replies = fdopen(replies[0], "r");
}

void rb_browser_start(void) {
    g_autofree char *program = g_find_program_in_path("chromium");
    if (program == NULL) {
        (void)fputs("SKIPPED: a test of explain --html needs chromium, which is not installed\n",
                    stderr);
        cr_skip_test("no chromium");
    }
    (void)signal(SIGPIPE, SIG_IGN); /* so that a browser's end is reported with its log */
    spawn(program);
    const char *tab = rb_test_text(
        call("Target.createTarget", json_pack("{ss}", "url", "about:blank")), "targetId");
    browser.session = rb_test_text(
        call("Target.attachToTarget", json_pack("{ss sb}", "targetId", tab, "flatten", true)),
        "sessionId");
    call("Page.enable", json_object());
    call("Runtime.enable", json_object());
    call("Emulation.setFocusEmulationEnabled", json_pack("{sb}", "enabled", true));
    rb_browser_resize(1280, 800);
}

void rb_browser_stop(void) {
    if (browser.pid == 0)
        return;
    browser.session = NULL;
    send_command("Browser.close", json_object());
    while (fgetc(browser.replies) != EOF)
        continue;
    (void)fclose(browser.commands);
    (void)fclose(browser.replies);
    waitpid(browser.pid, NULL, 0);
    browser.pid = 0;
}

void rb_browser_resize(int width, int height) {
    call("Emulation.setDeviceMetricsOverride",
         json_pack("{si si si sb}", "width", width, "height", height, "deviceScaleFactor", 1,
                   "mobile", false));
    settle();
}

static void load(const char *method, json_t *parameters) {
    int before = browser.loads;
    call(method, parameters);
    while (browser.loads == before)
        receive();
    settle();
}

void rb_browser_open(const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *url = g_filename_to_uri(absolute, NULL, NULL);
    load("Page.navigate", json_pack("{ss}", "url", url));
}

void rb_browser_back(void) {
    const json_t *history = call("Page.getNavigationHistory", json_object());
    const char *id = rb_test_format("entries.%lld.id", rb_test_number(history, "currentIndex") - 1);
    load("Page.navigateToHistoryEntry", json_pack("{sI}", "entryId", rb_test_number(history, id)));
}

static void strike(const char *key, int code, const char *text, bool shift) {
    enum { SHIFT = 8 };
    for (const char *const *type = WORDS("keyDown", "keyUp"); *type != NULL; type++, text = "")
        call("Input.dispatchKeyEvent",
             json_pack("{ss ss si ss si}", "type", *type, "key", key, "windowsVirtualKeyCode", code,
                       "text", text, "modifiers", shift ? SHIFT : 0));
}

void rb_browser_type(const char *text) {
    for (; *text != '\0'; text++) {
        const char key[] = {*text, '\0'};
        strike(key, g_ascii_isalnum(*text) || *text == ' ' ? g_ascii_toupper(*text) : 0, key,
               false);
    }
    settle();
}

void rb_browser_press(const char *key) {
    static const struct {
        const char *name;
        int code;
        const char *text;
    } keys[] = {{"Enter", 13, "\r"}, {"Tab", 9, ""}, {"Escape", 27, ""}, {"Backspace", 8, ""}};
    bool shift = g_str_has_prefix(key, "Shift+");
    const char *name = shift ? key + strlen("Shift+") : key;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (strcmp(keys[i].name, name) == 0) {
            strike(name, keys[i].code, keys[i].text, shift);
            settle();
            return;
        }
    cr_assert_fail("there is no key %s", key);
}

static const char *elements(const char *selector) {
    return rb_test_format("[...document.querySelectorAll(`%s`)]", selector);
}

void rb_browser_click(const char *selector, const char *text) {
    const json_t *point = evaluate(rb_test_format(
        "(element => {"
        "  const box = element.getBoundingClientRect();"
        "  const at = [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);"
        "  if (!element.contains(document.elementFromPoint(...at))) throw Error('out of sight');"
        "  return at;"
        "})(%s.find(element => element.textContent.includes(`%s`)))",
        elements(selector), text));
    for (const char *const *type = WORDS("mousePressed", "mouseReleased"); *type != NULL; type++)
        call("Input.dispatchMouseEvent",
             json_pack("{ss sI sI ss si}", "type", *type, "x", rb_test_number(point, "0"), "y",
                       rb_test_number(point, "1"), "button", "left", "clickCount", 1));
    settle();
}

const char *rb_browser_value(const char *expression) {
    return json_string_value(evaluate(rb_test_format("String(%s)", expression)));
}

const char *rb_browser_text(const char *selector) {
    return rb_browser_value(
        rb_test_format("%s.map(element => element.textContent).join('|')", elements(selector)));
}

int rb_browser_count(const char *selector) {
    return (int)json_integer_value(evaluate(rb_test_format("%s.length", elements(selector))));
}
