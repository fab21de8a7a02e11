#include "replay/symbols/debug_file.h"

#include "replay/base/text.h"
#include "replay/symbols/code.h"
#include "replay/symbols/members.h"
#include "replay/symbols/openmp.h"
#include "replay/symbols/source.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

/* The code of a compilation unit or of a function. */
struct range {
    Dwarf_Addr low;
    Dwarf_Addr high;
    Dwarf_Die die;
};

struct symbol {
    GElf_Addr address;
    GElf_Sym entry;
    const char *name;
};

struct rb_debug_file {
    const char *path;
    const char *name;
    bool instrumented;
    Dwfl *session;
    Dwfl_Module *module;    /* NULL if the file cannot be read */
    GArray *units;          /* struct range; NULL until a frame is asked for */
    GArray *symbols;        /* struct symbol, by address; NULL until one is asked for */
    Dwarf_Addr bias;        /* of a separate file of debug data */
    GHashTable *functions;  /* a unit's DIE address -> GArray of struct range */
    GHashTable *frames;     /* an address -> its stack */
    GHashTable *variables;  /* of rb_index_variables, */
    Dwarf_CU *last_indexed; /* for the units up to this one */
};

static const char *intern_text(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return rb_intern(valid);
}

struct rb_debug_file *rb_debug_file_get(const char *path, bool instrumented) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    static GHashTable *opened;
    if (opened == NULL)
        opened = g_hash_table_new(g_str_hash, g_str_equal);
    struct rb_debug_file *file = g_hash_table_lookup(opened, path);
    if (file != NULL)
        return file;

    file = g_new0(struct rb_debug_file, 1);
    g_autofree char *name = g_path_get_basename(path);
    file->path = rb_intern(path);
    file->name = intern_text(name);
    file->instrumented = instrumented;
    file->functions = g_hash_table_new(NULL, NULL);
    file->frames = g_hash_table_new(NULL, NULL);
    file->variables = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    file->session = dwfl_begin(&callbacks);
    file->module = dwfl_report_elf(file->session, name, path, -1, 0, true);
    dwfl_report_end(file->session, NULL, NULL);
    g_hash_table_insert(opened, g_strdup(path), file);
    return file;
}

static int add_ranges(Dwarf_Die *die, void *ranges) {
    struct range range = {.die = *die};
    Dwarf_Addr base = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.low, &range.high)) > 0;)
        if (range.low != 0) /* the linker leaves discarded code at 0 */
            g_array_append_val(ranges, range);
    return DWARF_CB_OK;
}

/* For an array of structures that begin with an address, in its order: the last at or below this
 * address, or NULL. */
static void *last_up_to(GArray *array, uint64_t address) {
    size_t size = g_array_get_element_size(array), after = 0;
    for (size_t end = array->len; after < end;) {
        size_t middle = (after + end) / 2;
        if (*(const uint64_t *)(array->data + middle * size) <= address)
            after = middle + 1;
        else
            end = middle;
    }
    return after > 0 ? array->data + (after - 1) * size : NULL;
}

/* The linker keeps the first copy of an inline function, and may point all their entries at it. */
static int compare_ranges(const void *left, const void *right) {
    const struct range *a = left, *b = right;
    if (a->low != b->low)
        return a->low < b->low ? -1 : 1;
    return (a->die.addr < b->die.addr) - (a->die.addr > b->die.addr);
}

static Dwarf_Die *find_range(GArray *ranges, Dwarf_Addr address) {
    struct range *range = last_up_to(ranges, address);
    return range != NULL && address < range->high ? &range->die : NULL;
}

/* libdw's own look-up needs .debug_aranges, which clang does not write. */
static Dwarf_Die *find_unit(struct rb_debug_file *file, Dwarf_Addr address) {
    if (file->units == NULL) {
        file->units = g_array_new(FALSE, FALSE, sizeof(struct range));
        Dwarf *dwarf = dwfl_module_getdwarf(file->module, &file->bias);
        Dwarf_CU *unit = NULL;
        Dwarf_Die die;
        while (dwarf != NULL && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0)
            add_ranges(&die, file->units);
        g_array_sort(file->units, compare_ranges);
    }
    return find_range(file->units, address - file->bias);
}

static Dwarf_Die *find_function(struct rb_debug_file *file, Dwarf_Die *unit, Dwarf_Addr address) {
    GArray *functions = g_hash_table_lookup(file->functions, unit->addr);
    if (functions == NULL) {
        functions = g_array_new(FALSE, FALSE, sizeof(struct range));
        dwarf_getfuncs(unit, add_ranges, functions, 0);
        g_array_sort(functions, compare_ranges);
        g_hash_table_insert(file->functions, unit->addr, functions);
    }
    return find_range(functions, address);
}

/* Appends the calls inlined into `scope` at `address`, outermost first. */
static void add_inlined_calls(Dwarf_Die *scope, Dwarf_Addr address, GArray *calls) {
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) <= 0)
            continue;
        if (dwarf_tag(&child) == DW_TAG_inlined_subroutine)
            g_array_append_val(calls, child);
        add_inlined_calls(&child, address, calls);
        return;
    }
}

const char *rb_demangle(const char *name) {
    if (name == NULL)
        return NULL;
    g_autofree char *bare = g_strndup(name, strcspn(name, "@"));
    g_autofree char *plain =
        g_str_has_prefix(bare, "_Z") ? __cxa_demangle(bare, NULL, NULL, NULL) : NULL;
    return intern_text(plain != NULL ? plain : bare);
}

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

/* gcc gives a static C++ function no linkage name, but the symbol table may have it. */
static const char *function_name(Dwarf_Die *function, const char *symbol) {
    const char *name = text_of(function, DW_AT_linkage_name);
    if (name == NULL && symbol != NULL && g_str_has_prefix(symbol, "_Z"))
        name = symbol;
    return rb_demangle(name != NULL ? name : text_of(function, DW_AT_name));
}

/* Drops the folders that a source shares with the one where it was compiled: with build/ beside
 * src/, that leaves src/queue.c wherever the command is run from. */
static const char *within_project(const char *path, const char *compiled_in) {
    size_t shared = 0;
    for (size_t i = 1; path[i] != '\0'; i++) {
        if (path[i] == '/' && (compiled_in[i] == '/' || compiled_in[i] == '\0'))
            shared = i + 1;
        if (path[i] != compiled_in[i])
            break;
    }
    return path + shared;
}

static void set_source(struct rb_frame *frame, const struct rb_debug_file *file, Dwarf_Die *unit,
                       const char *source, uint32_t line) {
    frame->path = frame->file = NULL;
    frame->line = line;
    frame->user = file->instrumented;
    if (source == NULL)
        return;
    const char *folder = text_of(unit, DW_AT_comp_dir);
    if (g_path_is_absolute(source) || (folder != NULL && g_path_is_absolute(folder))) {
        folder = folder != NULL && g_path_is_absolute(folder) ? folder : "/";
        g_autofree char *path = g_canonicalize_filename(source, folder);
        frame->path = intern_text(path);
        frame->file = intern_text(within_project(path, folder));
    } else {
        frame->path = frame->file = intern_text(source);
    }
    frame->user = file->instrumented && !rb_is_system_source(frame->path);
}

/* An optimiser gives no line to code that it has merged from several, so the nearest stands in. */
static Dwarf_Line *row_with_line(Dwarf_Die *unit, Dwarf_Addr address) {
    enum { FARTHEST = 512 };
    int line = 0;
    for (Dwarf_Addr at = address; address - at < FARTHEST && at > 0; at--)
        if (dwarf_lineno(dwarf_getsrc_die(unit, at), &line) == 0 && line != 0)
            return dwarf_getsrc_die(unit, at);
    return NULL;
}

/* `frame` comes with what the symbol table knows. Adds the inlined calls, and leaves in it the
 * function that holds them. */
static void add_source_frames(struct rb_debug_file *file, Dwarf_Die *unit, const char *symbol,
                              struct rb_frame *frame, GPtrArray *stack) {
    Dwarf_Addr address = frame->offset - file->bias;
    Dwarf_Line *row = row_with_line(unit, address);
    int line = 0, column = 0;
    dwarf_lineno(row, &line);
    if (row == dwarf_getsrc_die(unit, address))
        dwarf_linecol(row, &column);
    else
        dwarf_lineaddr(row, &address);
    set_source(frame, file, unit, dwarf_linesrc(row, NULL, NULL), (uint32_t)line);
    frame->column = (uint32_t)column;

    Dwarf_Die *function = find_function(file, unit, address);
    if (function == NULL)
        return;
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    add_inlined_calls(function, address, calls);
    Dwarf_Files *sources = NULL;
    dwarf_getsrcfiles(unit, &sources, NULL);
    for (guint i = calls->len; i-- > 0;) {
        Dwarf_Die *call = &g_array_index(calls, Dwarf_Die, i);
        frame->function = function_name(call, NULL);
        rb_stack_add(stack, frame);
        Dwarf_Die *caller = i > 0 ? call - 1 : function;
        if (number_of(call, DW_AT_call_line) == 0 && dwarf_decl_line(caller, &line) == 0)
            set_source(frame, file, unit, dwarf_decl_file(caller), (uint32_t)line);
        else
            set_source(frame, file, unit,
                       dwarf_filesrc(sources, number_of(call, DW_AT_call_file), NULL, NULL),
                       (uint32_t)number_of(call, DW_AT_call_line));
        frame->column = (uint32_t)number_of(call, DW_AT_call_column);
    }
    frame->function = function_name(function, symbol);
}

/* Of several names for one address, a global one comes last, and so is found. */
static int compare_symbols(const void *left, const void *right) {
    static const int ranks[16] = {[STB_WEAK] = 1, [STB_GLOBAL] = 2};
    const struct symbol *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    int order = ranks[GELF_ST_BIND(a->entry.st_info)] - ranks[GELF_ST_BIND(b->entry.st_info)];
    return order != 0 ? order : strcmp(b->name, a->name);
}

/* libdw's own look-up goes through every symbol, each time. */
static GArray *sorted_symbols(Dwfl_Module *module) {
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    int count = module != NULL ? dwfl_module_getsymtab(module) : 0;
    for (int i = 0; i < count; i++) {
        struct symbol symbol;
        symbol.name =
            dwfl_module_getsym_info(module, i, &symbol.entry, &symbol.address, NULL, NULL, NULL);
        if (symbol.name != NULL && symbol.entry.st_size > 0 && symbol.entry.st_shndx != SHN_UNDEF &&
            GELF_ST_TYPE(symbol.entry.st_info) != STT_TLS)
            g_array_append_val(symbols, symbol);
    }
    g_array_sort(symbols, compare_symbols);
    return symbols;
}

/* The symbol that holds `address`, or NULL. */
static const struct symbol *find_symbol(struct rb_debug_file *file, uint64_t address) {
    if (file->symbols == NULL)
        file->symbols = sorted_symbols(file->module);
    const struct symbol *nearest = last_up_to(file->symbols, address);
    return nearest != NULL && address - nearest->address < nearest->entry.st_size ? nearest : NULL;
}

/* Of several rows for one address, libdw finds the last. */
static Dwarf_Line *first_row_at(Dwarf_Die *unit, Dwarf_Addr address) {
    Dwarf_Lines *rows = NULL;
    size_t count = 0;
    dwarf_getsrclines(unit, &rows, &count);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr at = 0;
        bool ends = false;
        dwarf_lineaddr(row, &at);
        dwarf_lineendsequence(row, &ends);
        if (at == address && !ends)
            return row;
    }
    return NULL;
}

/* A region's first instruction has the line of its pragma. */
static void name_regions(struct rb_debug_file *file, const struct symbol *holder,
                         GPtrArray *stack) {
    struct rb_frame entry = {.module = file->name, .offset = (uint32_t)holder->address};
    Dwarf_Die *unit = find_unit(file, holder->address);
    Dwarf_Line *row = unit != NULL ? first_row_at(unit, holder->address - file->bias) : NULL;
    int line = 0;
    if (dwarf_lineno(row, &line) == 0)
        set_source(&entry, file, unit, dwarf_linesrc(row, NULL, NULL), (uint32_t)line);
    for (guint i = 0; i < stack->len; i++) {
        struct rb_frame *frame = stack->pdata[i];
        bool is_outermost = i + 1 == stack->len;
        if (rb_is_outlined(frame->function) || (is_outermost && rb_is_outlined(holder->name))) {
            frame->outlined = frame->function;
            frame->function = rb_name_region(is_outermost ? &entry : stack->pdata[i + 1]);
        }
    }
}

static bool has_outlined_frame(const GPtrArray *stack, const char *symbol) {
    for (guint i = 0; i < stack->len; i++)
        if (rb_is_outlined(((const struct rb_frame *)stack->pdata[i])->function))
            return true;
    return rb_is_outlined(symbol);
}

const GPtrArray *rb_debug_file_frames(struct rb_debug_file *file, uint32_t address) {
    GPtrArray *stack = g_hash_table_lookup(file->frames, GUINT_TO_POINTER(address));
    if (stack != NULL)
        return stack;
    stack = rb_stack_new();
    const struct symbol *holder = find_symbol(file, address);
    const char *symbol = holder != NULL ? holder->name : NULL;
    struct rb_frame frame = {.function = rb_demangle(symbol),
                             .module = file->name,
                             .offset = address,
                             .user = file->instrumented};
    Dwarf_Die *unit = file->module != NULL ? find_unit(file, address) : NULL;
    if (unit != NULL)
        add_source_frames(file, unit, symbol, &frame, stack);
    rb_stack_add(stack, &frame);
    if (has_outlined_frame(stack, symbol) && holder != NULL)
        name_regions(file, holder, stack);
    for (guint i = 0; i < stack->len && file->instrumented; i++)
        ((struct rb_frame *)stack->pdata[i])->user &=
            !rb_code_is_own(rb_code_get(file->path), address);
    g_hash_table_insert(file->frames, GUINT_TO_POINTER(address), stack);
    return stack;
}

bool rb_debug_file_global(struct rb_debug_file *file, uint64_t address, struct rb_global *global) {
    const struct symbol *symbol = find_symbol(file, address);
    if (symbol == NULL || GELF_ST_TYPE(symbol->entry.st_info) != STT_OBJECT)
        return false;
    *global = (struct rb_global){rb_name_critical(rb_demangle(symbol->name)),
                                 file->name,
                                 address - symbol->address,
                                 symbol->entry.st_size,
                                 file,
                                 symbol->address};
    return true;
}

/* Reads no more units than it must. */
static Dwarf_Die *find_variable(struct rb_debug_file *file, uint64_t address) {
    Dwarf *dwarf = dwfl_module_getdwarf(file->module, &file->bias);
    void *key = GSIZE_TO_POINTER(address - file->bias);
    Dwarf_CU *next = NULL;
    for (Dwarf_Die unit;
         dwarf != NULL && !g_hash_table_contains(file->variables, key) &&
         dwarf_get_units(dwarf, file->last_indexed, &next, NULL, NULL, &unit, NULL) == 0;
         file->last_indexed = next)
        rb_index_variables(&unit, file->variables);
    return g_hash_table_lookup(file->variables, key);
}

const char *rb_name_within(const struct rb_global *global, uint64_t size) {
    g_autoptr(GString) name = g_string_new(global->name);
    g_string_replace(name, "(anonymous namespace)::", "", 0);
    bool is_whole = global->offset == 0 && size >= global->size;
    Dwarf_Die *variable =
        is_whole || !global->file->instrumented ? NULL : find_variable(global->file, global->start);
    uint64_t rest =
        variable != NULL ? rb_append_members(variable, global->offset, size, name) : global->offset;
    if (rest > 0)
        g_string_append_printf(name, "+%" PRIu64, rest);
    return intern_text(name->str);
}

char *rb_debug_file_build_id(struct rb_debug_file *file) {
    GString *id = g_string_new(NULL);
    GElf_Addr ignored = 0;
    Elf *elf = dwfl_module_getelf(file->module, &ignored);
    const unsigned char *bits = NULL;
    int count = elf != NULL ? dwfl_module_build_id(file->module, &bits, &ignored) : 0;
    for (int i = 0; i < count; i++)
        g_string_append_printf(id, "%02x", bits[i]);
    size_t size = 0;
    const char *image = count <= 0 ? elf_rawfile(elf, &size) : NULL;
    if (image != NULL)
        g_string_append_printf(id, "%016" PRIx64, (uint64_t)XXH3_64bits(image, size));
    return g_string_free(id, FALSE);
}
