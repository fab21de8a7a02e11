/* Tests that never end and ask for no timeout. Each must be stopped by the one of timeout.c. */
#include <criterion/criterion.h>
#include <unistd.h>

TestSuite(declared, .description = "has settings, but no timeout");

Test(declared, is_stopped) {
    pause();
}

Test(undeclared, is_stopped) {
    pause();
}
