/* A headless Chromium that a test uses as a person would: its keys and clicks enter the browser
 * where a keyboard's and a mouse's do. Each call returns when the page has drawn the result. A test
 * has at most one browser, and a helper that cannot do its job fails the test. */
#ifndef RB_TESTS_TOOLS_BROWSER_H
#define RB_TESTS_TOOLS_BROWSER_H

#include "tests/support/support.h"

/* Starts it in the test's folder; or skips the test, and says so, if there is none. */
void rb_browser_start(void);
/* Does nothing if none was started. */
void rb_browser_stop(void);

void rb_browser_resize(int width, int height);
void rb_browser_open(const char *path);
void rb_browser_back(void);

/* Types ASCII text, a key at a time. */
void rb_browser_type(const char *text);
/* "Enter", "Shift+Enter", "Tab", "Escape" or "Backspace". */
void rb_browser_press(const char *key);
/* Clicks the first element that has this selector and holds this text. Nothing may cover it. */
void rb_browser_click(const char *selector, const char *text);

/* The value of a JavaScript expression, as a string. */
const char *rb_browser_value(const char *expression);
/* The texts of the elements with this selector, joined by '|'. */
const char *rb_browser_text(const char *selector);
int rb_browser_count(const char *selector);

#endif
