/* racebench cc and racebench c++. Every option is the compiler's, --help too. */
#include "tools/cli/commands.h"
#include "tools/driver/driver.h"

enum rb_status rb_command_cc(int argc G_GNUC_UNUSED, char **argv, GError **error G_GNUC_UNUSED) {
    rb_drive_compiler(RB_C, argv + 1);
}

enum rb_status rb_command_cxx(int argc G_GNUC_UNUSED, char **argv, GError **error G_GNUC_UNUSED) {
    rb_drive_compiler(RB_CXX, argv + 1);
}
