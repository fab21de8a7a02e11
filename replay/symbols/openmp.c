#include "replay/symbols/openmp.h"

#include "replay/base/text.h"

#include <string.h>

#define REGION "OpenMP region at "

bool rb_is_outlined(const char *function) {
    static const char *const marks[] = {"._omp_fn.", ".omp_outlined", ".omp_task_entry.",
                                        "__omp_offloading_"};
    for (size_t i = 0; function != NULL && i < G_N_ELEMENTS(marks); i++)
        if (strstr(function, marks[i]) != NULL)
            return true;
    return false;
}

const char *rb_name_region(const struct rb_frame *entry) {
    g_autofree char *place = rb_frame_place(entry);
    g_autofree char *short_place = g_path_get_basename(place);
    return rb_intern_printf(REGION "%s", short_place);
}

bool rb_is_region(const char *function) {
    return function != NULL && g_str_has_prefix(function, REGION);
}

const char *rb_name_critical(const char *variable) {
    static const char prefix[] = ".gomp_critical_user_";
    /* These two are the library's own, for gcc. */
    if (strcmp(variable, "gomp_atomic") == 0)
        return rb_intern("the lock of OpenMP's atomics");
    bool is_named = g_str_has_prefix(variable, prefix);
    if (!is_named && strcmp(variable, "gomp_critical") != 0)
        return variable;
    const char *name = is_named ? variable + strlen(prefix) : "";
    int length = (int)strcspn(name, ".");
    return length > 0 ? rb_intern_printf("critical(%.*s)", length, name)
                      : rb_intern("the critical section");
}
