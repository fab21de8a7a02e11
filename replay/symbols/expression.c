#include "replay/symbols/expression.h"

#include "replay/base/text.h"
#include "replay/symbols/source.h"

#include <string.h>

enum { LONGEST_LINE = 400, LONGEST_NAME = 60, NO_ARGUMENT = -1 };

struct token {
    const char *text;
    size_t size;
};

struct line {
    struct token tokens[LONGEST_LINE];
    int count;
};

/* Tokens from `first` to `last`. It is empty if `first` is the greater. */
struct span {
    int first, last;
};
static const struct span nothing = {1, 0};

/* ---- Tokens ---- */

static bool is_word_byte(char byte) {
    return g_ascii_isalnum(byte) || byte == '_' || byte & 0x80;
}

static size_t size_of_token(const char *text) {
    size_t size = 1;
    if (*text == '"' || *text == '\'') {
        while (text[size] != '\0' && text[size] != *text)
            size += text[size] == '\\' && text[size + 1] != '\0' ? 2 : 1;
        return size + (text[size] != '\0');
    }
    if (is_word_byte(*text)) {
        while (is_word_byte(text[size]))
            size++;
        return size;
    }
    bool is_doubled = text[1] == *text && strchr("+-<>&|:", *text) != NULL;
    size += is_doubled || g_str_has_prefix(text, "->");
    return size + (text[size] == '=' && strchr(size == 1 ? "+-*/%&|^<>=!" : "<>", *text) != NULL);
}

static void split(const char *text, struct line *line) {
    for (line->count = 0; *(text += strspn(text, " \t")) != '\0' && line->count < LONGEST_LINE;) {
        line->tokens[line->count++] = (struct token){text, size_of_token(text)};
        text += size_of_token(text);
    }
}

/* Whether the token is one of `choices`, each of which has a space on both sides. */
static bool is_one_of(const struct line *line, int at, const char *choices) {
    if (at < 0 || at >= line->count)
        return false;
    g_autofree char *wanted =
        g_strdup_printf(" %.*s ", (int)line->tokens[at].size, line->tokens[at].text);
    return strstr(choices, wanted) != NULL;
}

static bool is_name(const struct line *line, int at) {
    return at >= 0 && at < line->count && is_word_byte(*line->tokens[at].text) &&
           !g_ascii_isdigit(*line->tokens[at].text) &&
           !is_one_of(line, at,
                      " return if while for switch else do case delete new sizeof throw ");
}

static bool name_matches(const struct line *line, int at, const char *pattern) {
    g_autofree char *name = g_strndup(line->tokens[at].text, line->tokens[at].size);
    return g_regex_match_simple(pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The other bracket of the pair, or -1 if it is on another line. */
static int partner(const struct line *line, int at) {
    int step = strchr("([{", *line->tokens[at].text) != NULL ? 1 : -1;
    for (int depth = 0; at >= 0 && at < line->count; at += step) {
        char first = *line->tokens[at].text;
        depth += (strchr("([{", first) != NULL) - (strchr(")]}", first) != NULL);
        if (depth == 0)
            return at;
    }
    return -1;
}

/* ---- Operands: a name or a bracket, with its members, subscripts and calls ---- */

static bool ends_operand(const struct line *line, int at) {
    return is_name(line, at) || is_one_of(line, at, " ) ] ");
}

static struct span operand_ending_at(const struct line *line, int last) {
    for (int at = last; ends_operand(line, at);) {
        if (is_name(line, at) && is_one_of(line, at - 1, " -> . :: ")) {
            at -= 2;
        } else if (is_name(line, at)) {
            return (struct span){at, last};
        } else {
            int opening = partner(line, at);
            if (opening >= 0 && !is_name(line, opening - 1) && is_one_of(line, opening, " ( "))
                return (struct span){opening, last};
            at = opening - 1;
        }
    }
    return nothing;
}

static struct span operand_beginning_at(const struct line *line, int first) {
    int at = first;
    while (is_one_of(line, at, " * & "))
        at++;
    at = is_one_of(line, at, " ( ") ? partner(line, at) : is_name(line, at) ? at : -1;
    while (at >= 0) {
        if (is_one_of(line, at + 1, " -> . :: ") && is_name(line, at + 2))
            at += 2;
        else if (is_one_of(line, at + 1, " [ ( "))
            at = partner(line, at + 1);
        else
            return (struct span){first, at};
    }
    return nothing;
}

/* What is assigned to: stars before it belong to it, unless they declare it. */
static struct span target_before(const struct line *line, int at) {
    struct span span = operand_ending_at(line, at - 1);
    int first = span.first;
    while (span.first <= span.last && is_one_of(line, first - 1, " * "))
        first--;
    return is_name(line, first - 1) ? span : (struct span){first, span.last};
}

/* The argument with that index, if it is one operand. It loses any cast. */
static struct span argument(const struct line *line, int opening, int index) {
    int at = opening + 1;
    for (; index > 0 && at > 0 && at < line->count && !is_one_of(line, at, " ) } "); at++) {
        index -= is_one_of(line, at, " , ");
        at = is_one_of(line, at, " ( [ { ") ? partner(line, at) : at;
    }
    if (index != 0)
        return nothing;
    int after = is_one_of(line, at, " ( ") ? partner(line, at) + 1 : 0;
    bool is_cast = after > 0 && (is_name(line, after) || is_one_of(line, after, " & "));
    struct span span = operand_beginning_at(line, is_cast ? after : at);
    return is_one_of(line, span.last + 1, " , ) } ") ? span : nothing;
}

static const char *text_of(const struct line *line, struct span span, const char *prefix) {
    if (span.first > span.last)
        return NULL;
    const char *start = line->tokens[span.first].text;
    ptrdiff_t size = line->tokens[span.last].text + line->tokens[span.last].size - start;
    g_autofree char *text = g_utf8_make_valid(start, size);
    return size <= LONGEST_NAME ? rb_intern_printf("%s%s", prefix, text) : NULL;
}

/* ---- Calls ---- */

static int argument_used(const struct line *line, int callee, struct rb_use use) {
    if (is_one_of(line, callee, " syscall ") ||
        (use.kind == RB_USE_LOCK && name_matches(line, callee, "c(o)?nd_.*wait")))
        return 1;
    /* These make a descriptor, or take several. */
    if (name_matches(line, callee, "open|^(p?poll|p?select|socket.*|pipe2?|creat|.*fd(_create)?)$"))
        return NO_ARGUMENT;
    if (use.kind == RB_USE_LOCK || use.kind == RB_USE_OTHER ||
        name_matches(line, callee, "^(__)?(atomic|sync)_|^(mem(set|chr)|strlen|f?puts|free)$"))
        return 0;
    if (name_matches(line, callee, "^(mem(cpy|move)|strn?(cpy|cat))$"))
        return use.kind == RB_USE_READ;
    if (is_one_of(line, callee, " read write pread pwrite send recv "))
        return 1;
    return use.kind == RB_USE_WRITE && is_one_of(line, callee, " sprintf snprintf realloc ")
               ? 0
               : NO_ARGUMENT;
}

/* All that a macro does has the macro's column. An assertion is often of one piece of memory. */
static struct span sole_access_within(const struct line *line, int opening) {
    struct span found = nothing;
    for (int at = opening + 1, end = partner(line, opening); at < end; at++) {
        bool is_star = is_one_of(line, at, " * ") && !ends_operand(line, at - 1);
        struct span span = is_name(line, at) || is_star ? operand_beginning_at(line, at) : nothing;
        if (span.first >= span.last)
            continue;
        if (found.first <= found.last || is_one_of(line, span.last, " ) "))
            return nothing;
        found = span;
        at = span.last;
    }
    return found;
}

static const char *name_in_call(const struct line *line, int callee, struct rb_use use) {
    if (is_one_of(line, callee - 1, " -> . ")) {
        bool is_own_lock = use.kind == RB_USE_LOCK && name_matches(line, callee, "wait");
        return is_own_lock ? NULL : text_of(line, operand_ending_at(line, callee - 2), "");
    }
    if (name_matches(line, callee, "assert|expect|check|require"))
        return use.kind == RB_USE_READ && !use.is_within
                   ? text_of(line, sole_access_within(line, callee + 1), "")
                   : NULL;
    struct span span = argument(line, callee + 1, argument_used(line, callee, use));
    bool is_address = is_one_of(line, span.first, " & ");
    span.first += is_address;
    return text_of(line, span, is_address || use.kind > RB_USE_WRITE ? "" : "*");
}

/* ---- Accesses ---- */

/* clang gives an element the column of its array, which it may also have to load as a pointer. */
static struct span member_at(const struct line *line, int name, struct rb_use use) {
    struct span span = operand_ending_at(line, name);
    if (use.is_within) {
        span.last = operand_beginning_at(line, name).last;
    } else if (use.kind != RB_USE_READ || use.size != sizeof(void *)) {
        while (span.first <= span.last && is_one_of(line, span.last + 1, " [ "))
            span.last = partner(line, span.last + 1);
    }
    return span;
}

/* clang gives the copy of a structure the column of its source. Returns that of its '=', or -1. */
static int assignment_of_copy(const struct line *line, int at) {
    bool is_literal = is_one_of(line, at, " ( { ");
    int first = is_name(line, at) ? operand_ending_at(line, at).first : at;
    int last = is_literal ? at : operand_beginning_at(line, at).last;
    first -= is_one_of(line, first - 1, " * ");
    if (is_one_of(line, at, " { ") && is_one_of(line, at - 1, " ) "))
        first = partner(line, at - 1);
    bool is_call = is_one_of(line, last, " ) ");
    return is_one_of(line, first - 1, " = ") &&
                   (is_literal || (!is_call && is_one_of(line, last + 1, " ; ")))
               ? first - 1
               : -1;
}

static const char *name_at(const struct line *line, int at, struct rb_use use) {
    if (use.kind == RB_USE_WRITE && assignment_of_copy(line, at) >= 0)
        at = assignment_of_copy(line, at);
    if (is_one_of(line, at, " -> . ") && is_name(line, at + 1))
        at++;
    if (is_one_of(line, at, " ) } ] ") &&
        use.is_within) /* gcc's, for a constructor or an operator */
        at = partner(line, at);
    if (is_one_of(line, at, " ( { ") && is_name(line, at - 1))
        at--;
    if (is_name(line, at))
        return is_one_of(line, at + 1, " ( { ") ? name_in_call(line, at, use)
                                                : text_of(line, member_at(line, at, use), "");
    if (is_one_of(line, at, " delete "))
        return text_of(
            line, operand_beginning_at(line, at + 1 + 2 * is_one_of(line, at + 1, " [ ")), "*");
    if (is_one_of(line, at, " [ "))
        return text_of(line, operand_ending_at(line, partner(line, at)), "");
    bool is_prefix = !ends_operand(line, at - 1) || is_name(line, at + 1);
    if (is_one_of(line, at, " * ++ -- ") && is_prefix)
        return text_of(line, operand_beginning_at(line, at + !is_one_of(line, at, " * ")), "");
    /* The copy of a structure reads its right side at the assignment too. */
    if (is_one_of(line, at, " = ") && use.kind == RB_USE_READ && !use.is_within)
        return NULL;
    bool changes = is_one_of(line, at, " = += -= *= /= %= &= |= ^= <<= >>= ++ -- ");
    return changes || (use.is_within && is_one_of(line, at, " << "))
               ? text_of(line, target_before(line, at), "")
               : NULL;
}

const char *rb_expression_at(const char *text, uint32_t column, struct rb_use use) {
    if (text == NULL || column == 0 || column > strlen(text))
        return NULL;
    struct line line = {.count = 0};
    split(text, &line);
    for (int at = 0; at < line.count; at++)
        if (line.tokens[at].text == text + column - 1)
            return name_at(&line, at, use);
    return NULL;
}

static bool wraps_lock(const struct rb_frame *frame) {
    const char *name = rb_short_function(frame->function);
    return g_regex_match_simple("(^|[^a-z])(un|try|rd|wr|rw|spin)?lock|Lock|[Mm]utex|[Gg]uard",
                                name, G_REGEX_RAW, 0);
}

const struct rb_frame *rb_locking_frame(const GPtrArray *stack) {
    for (guint i = 0; i < stack->len; i++) {
        const struct rb_frame *frame = stack->pdata[i];
        if (frame->user && !wraps_lock(frame))
            return frame;
    }
    return rb_stack_location(stack);
}

static const char *expression_in(const struct rb_frame *frame, struct rb_use use) {
    return frame != NULL && frame->user
               ? rb_expression_at(rb_source_line(frame->path, frame->line), frame->column, use)
               : NULL;
}

const char *rb_expression_of(const GPtrArray *stack, struct rb_use use) {
    use.is_within |= rb_stack_location_index(stack) > 0;
    const char *name = use.kind == RB_USE_LOCK ? expression_in(rb_locking_frame(stack), use) : NULL;
    return name != NULL ? name : expression_in(rb_stack_location(stack), use);
}
