/* racebench-cc and racebench-c++, for build systems that want their compiler in one word. */
#include "tools/driver/driver.h"

int main(int argc, char **argv) {
    rb_drive_compiler(RB_LANGUAGE, argv + (argc > 0));
}
