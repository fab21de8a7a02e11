#include "replay/base/text.h"
#include "tests/replay/random_bytes.h"

#include <criterion/criterion.h>
#include <string.h>

Test(text, any_bytes_become_printable_and_any_word_survives_quoting) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 2000; round++) {
        char *bytes = random_bytes(random);
        g_autofree char *shown = rb_printable(bytes);
        cr_assert(g_utf8_validate(shown, -1, NULL) && strpbrk(shown, "\033\n\r\b\177") == NULL);
        g_autofree char *quoted = rb_quote_word(bytes);
        g_autofree char *unquoted = g_shell_unquote(quoted, NULL);
        cr_assert_str_eq(unquoted, bytes);
        g_free(bytes);
    }
}
