#include "scheduler/report/expectation.h"

#include "scheduler/base/lifetime.h"
#include "scheduler/core/family.h"
#include "scheduler/report/finding.h"
#include "scheduler/report/observe.h"
#include "scheduler/report/stack.h"

#include <ctype.h>
#include <stdio.h>

/* A failure's first line is `before`, "FILE:LINE: " and `marker`, and ends with `ending`. Its
 * message is what follows the marker, up to a line that is empty or begins with '['. */
static const struct format {
    const char *before, *marker, *ending;
    bool follows_rule; /* the program's own log may look the same, but has no line of '=' above */
    bool is_one_line;
} formats[] = {
    {"", "Failure", "Failure", .is_one_line = false}, /* GoogleTest */
    {"", "FAILED:", "FAILED:", .is_one_line = false}, /* Catch2 */
    {"", "ERROR: ", "", .follows_rule = true},        /* doctest */
    {"", "FATAL ERROR: ", "", .follows_rule = true},  /* doctest */
    {"", "", "... failed", .is_one_line = true},      /* Acutest */
    {"FAIL ", "", "", .is_one_line = true},           /* tinytest */
};

enum stage { WATCHING, IN_MESSAGE, DONE };

static RB_TABLE struct watcher {
    enum stage stage;
    bool has_seen_rule;
    bool is_in_escape; /* of a terminal's colour */
    size_t buffered;   /* the bytes at the start of stdout's buffer that have been seen */
    size_t length;
    char line[RB_TEXT_SIZE];

    const struct rb_thread *thread;
    struct rb_party party;
    char place[RB_OBJECT_SIZE];
    char message[RB_TEXT_SIZE];
} watcher;

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* The ": " after the first "FILE:LINE" of the line, or NULL. */
static const char *end_of_place(const char *line) {
    if (begins_with(line, "unknown file: ")) /* GoogleTest, of an exception or a mock's call */
        return strchr(line, ':');
    for (const char *colon = line; (colon = strchr(colon, ':')); colon++) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (colon > line && digits && begins_with(colon + 1 + digits, ": "))
            return colon + 1 + digits;
    }
    return NULL;
}

static const struct format *format_of(const char *line, const char *rest) {
    for (const struct format *format = formats; format < formats + RB_COUNT(formats); format++)
        if (begins_with(line, format->before) && begins_with(rest, format->marker) &&
            ends_with(rest, format->ending) && (watcher.has_seen_rule || !format->follows_rule))
            return format;
    return NULL;
}

static void add_to_message(const char *text) {
    size_t length = strlen(watcher.message);
    if (length && length + 1 < sizeof watcher.message)
        watcher.message[length++] = '\n';
    size_t added = strnlen(text, sizeof watcher.message - 1 - length);
    memcpy(watcher.message + length, text, added);
    watcher.message[length + added] = '\0';
}

static uint64_t place_of_failure(void) {
    return rb_hash_text(watcher.place);
}

static void note_failure(const char *place, size_t length, uintptr_t caller) {
    size_t surplus = length - RB_MIN(length, sizeof watcher.place - 1);
    memcpy(watcher.place, place + surplus, length - surplus);
    watcher.thread = rb_now.thread;
    watcher.party = (struct rb_party){rb_now.thread->life.id, rb_now.events, .culprit = 1,
                                      .role = "fails the expectation"};
    memcpy(watcher.party.thread_name, rb_thread_name(rb_now.thread).text, RB_NAME_SIZE);
    watcher.party.frame_count = caller ? rb_unwind(rb_site_at(caller), watcher.party.frames) : 0;
    rb_observe_finding(rb_finding_key(RB_ASSERTION, place_of_failure()));
}

static void take_line(const char *whole, uintptr_t caller) {
    const char *line = whole + strspn(whole, " ");
    const char *end = end_of_place(line);
    const struct format *format = end ? format_of(line, end + strlen(": ")) : NULL;
    if (watcher.stage == IN_MESSAGE) {
        bool is_over = format || *line == '[' || (!*line && *watcher.message);
        watcher.stage = is_over ? DONE : IN_MESSAGE;
        if (!is_over)
            add_to_message(*watcher.message ? whole : line);
    } else if (format) {
        const char *place = line + strlen(format->before);
        note_failure(place, (size_t)(end - place), caller);
        add_to_message(end + strlen(": ") + strlen(format->marker));
        watcher.stage = format->is_one_line ? DONE : IN_MESSAGE;
    }
    watcher.has_seen_rule |= begins_with(line, "========================================");
}

static void take_text(const char *text, size_t size, uintptr_t caller) {
    /* A framework also prints a crash, which has a better finding of its own. */
    if (!rb_is_scheduling() || rb_now.thread->signals.fault)
        return;
    for (const char *at = text; at < text + size && watcher.stage != DONE; at++) {
        if (watcher.is_in_escape || *at == '\033') {
            watcher.is_in_escape = !isalpha((unsigned char)*at);
        } else if (*at == '\n') {
            watcher.line[watcher.length] = '\0';
            watcher.length = 0;
            take_line(watcher.line, caller);
        } else if (watcher.length < sizeof watcher.line - 1) {
            watcher.line[watcher.length++] = *at;
        }
    }
}

void rb_watch_output(const char *text, size_t size, uintptr_t caller) {
    size_t seen = 0;
    if (text == stdout->_IO_write_base) {
        seen = RB_MIN(watcher.buffered, size);
        watcher.buffered = 0;
    }
    take_text(text + seen, size - seen, caller);
}

void rb_watch_buffered_output(uintptr_t caller) {
    size_t size = (size_t)(stdout->_IO_write_ptr - stdout->_IO_write_base);
    if (!rb_is_scheduling() || size <= watcher.buffered)
        return;
    take_text(stdout->_IO_write_base + watcher.buffered, size - watcher.buffered, caller);
    watcher.buffered = size;
}

void rb_blame_expectation(void) {
    struct rb_ending ending = rb_findings_ending();
    /* A child's finding may be taken back, as in a death test, and so it can have only one. */
    if (rb_own_member ? ending.kind != RB_EXIT_STATUS : !ending.failure && !ending.is_cut)
        return;
    rb_watch_buffered_output(0);
    if (watcher.length || watcher.stage == IN_MESSAGE)
        take_text("\n", 1, 0);
    if (watcher.stage == WATCHING)
        return;
    rb_findings_drop_exit_status();
    struct rb_finding *finding = rb_finding_open(RB_ASSERTION, place_of_failure());
    if (!finding)
        return;
    rb_finding_say(finding, "%s", *watcher.message ? watcher.message : "an expectation failed");
    memcpy(finding->reply.object, watcher.place, sizeof watcher.place);
    finding->parties[finding->reply.party_count++] = watcher.party;
    rb_finding_add_origin(finding, watcher.thread);
}
