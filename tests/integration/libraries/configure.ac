AC_INIT([libraries], [1])
AC_PROG_CC
AC_CHECK_HEADER([pthread.h], [], [AC_MSG_ERROR([no pthread.h])])
AC_CHECK_FUNCS([memcpy pthread_create clock_gettime], [], [AC_MSG_ERROR([no $ac_func])])
AC_CHECK_FUNC([no_such_function], [AC_MSG_ERROR([a missing function was found])])
AC_RUN_IFELSE([AC_LANG_PROGRAM([], [])], [], [AC_MSG_ERROR([a program does not run])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
