/* Stands before libstdc++'s bits/c++config.h. With this value the members of std::string are
 * compiled with the program, where their accesses are seen, and not taken from the library. */
#pragma GCC system_header

#if __has_include_next(<bits/c++config.h>)
#include_next <bits/c++config.h>
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
#endif
