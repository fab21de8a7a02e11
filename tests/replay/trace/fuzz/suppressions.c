/* Any bytes are refused with a message, or give rules that can be matched. */
#include "replay/trace/suppressions.h"
#include "replay/base/text.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) rules = rb_texts_new();
    bool parsed = rb_suppressions_parse((const char *)data, size, "input", rules, &error);
    g_assert_true(parsed == (error == NULL));
    for (guint i = 0; i < rules->len; i++) {
        const char *pattern = strchr(rules->pdata[i], ':') + 1;
        bool matches_itself = rb_pattern_matches(pattern, pattern);
        g_assert_true(matches_itself || strpbrk(pattern, "^$") != NULL);
    }
    return 0;
}
