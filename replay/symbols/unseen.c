/* The compiler turns every atomic that it knows into a call, and puts a call before every vector
 * access that it knows. So what is left in a function that makes no such call is unseen: inline
 * assembly, intrinsics that have no hook, and prebuilt archives. */
#include "replay/symbols/unseen.h"

#include "replay/base/text.h"
#include "replay/symbols/code.h"
#include "replay/symbols/debug_file.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum sort { ATOMIC, FENCE, VECTOR, SORTS };
enum { MOST_PLACES = 3, WIDEST_HOOK_BITS = 128 };

struct scan {
    const struct rb_code *code;
    ZydisDecoder decoder;
    GArray *found[SORTS]; /* addresses (uint64_t) */
    bool has_plain_swap;  /* the hook to which clang sends weak and strong compare-and-swap alike */
};

/* An exchange with memory is atomic without a prefix. */
static bool is_atomic(const ZydisDecodedInstruction *instruction) {
    return instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
           instruction->mnemonic == ZYDIS_MNEMONIC_XCHG;
}

static bool is_beyond_hooks(const ZydisDecodedInstruction *instruction,
                            const ZydisDecodedOperand *memory) {
    return memory->size > WIDEST_HOOK_BITS || memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB ||
           instruction->meta.category == ZYDIS_CATEGORY_AMX_TILE ||
           strstr(ZydisMnemonicGetString(instruction->mnemonic), "maskmov") != NULL;
}

/* SORTS if the instruction is of no interest. Spills and constants are not the program's data. */
static enum sort sort_of(const struct scan *scan, const ZydisDecoderContext *context,
                         const ZydisDecodedInstruction *instruction, uint64_t address) {
    bool is_vector = instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX ||
                     instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_MFENCE)
        return FENCE;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!(is_vector || is_atomic(instruction)) ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&scan->decoder, context, instruction, operands,
                                                 instruction->operand_count)))
        return SORTS;
    for (const ZydisDecodedOperand *operand = operands;
         operand < operands + instruction->operand_count; operand++) {
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        ZydisRegister base = operand->mem.base;
        if (!is_vector)
            return base == ZYDIS_REGISTER_RSP ? FENCE : ATOMIC;
        ZyanU64 target = 0;
        bool is_constant =
            ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(instruction, operand, address, &target)) &&
            !rb_code_is_writable(scan->code, target);
        if (base != ZYDIS_REGISTER_RSP && base != ZYDIS_REGISTER_RBP && !is_constant &&
            is_beyond_hooks(instruction, operand))
            return VECTOR;
    }
    return SORTS;
}

/* Returns whether it is a hook. */
static bool note_call(struct scan *scan, const char *callee, bool hooked[SORTS]) {
    if (callee == NULL || strstr(callee, "__tsan_") == NULL)
        return false;
    bool is_update = g_str_has_suffix(callee, "_rb_update_begin");
    hooked[ATOMIC] |= is_update;
    hooked[FENCE] |= is_update || g_str_has_suffix(callee, "_thread_fence");
    hooked[VECTOR] |= g_str_has_suffix(callee, "_range") || g_str_has_suffix(callee, "_rb_lanes");
    scan->has_plain_swap |= g_str_has_suffix(callee, "_compare_exchange_val");
    return true;
}

/* Its atomics count references to its own matchers and expectations. */
static bool is_of_googletest(struct rb_function function) {
    return strstr(function.symbol, "N7testing") != NULL ||
           strstr(function.symbol, "NK7testing") != NULL;
}

static void scan_function(struct scan *scan, struct rb_function function) {
    const uint8_t *bytes = rb_code_bytes(scan->code, function.address, function.size);
    bool hooked[SORTS] = {false}, is_prebuilt = true;
    guint before[SORTS];
    for (enum sort sort = 0; sort < SORTS; sort++)
        before[sort] = scan->found[sort]->len;
    ZydisDecoderContext context;
    ZydisDecodedInstruction instruction;
    for (uint64_t at = 0;
         bytes != NULL && at < function.size &&
         ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&scan->decoder, &context, bytes + at,
                                                    function.size - at, &instruction));
         at += instruction.length) {
        uint64_t address = function.address + at;
        enum sort sort = sort_of(scan, &context, &instruction, address);
        if (sort != SORTS)
            g_array_append_val(scan->found[sort], address);
        else if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL)
            is_prebuilt &=
                !note_call(scan, rb_code_callee(scan->code, address + instruction.length), hooked);
    }
    for (enum sort sort = 0; sort < SORTS; sort++)
        if (hooked[sort] || (is_prebuilt && is_of_googletest(function)))
            g_array_set_size(scan->found[sort], before[sort]);
}

static void warn(struct rb_notes *notes, const char *path, const GArray *addresses,
                 const char *what, const char *things, const char *advice) {
    if (addresses->len == 0)
        return;
    g_autoptr(GPtrArray) places = rb_texts_new();
    guint named = 0;
    for (; named < addresses->len && places->len < MOST_PLACES; named++) {
        g_autofree char *place = rb_frame_place(rb_stack_location(rb_debug_file_frames(
            rb_debug_file_get(path, true), g_array_index(addresses, uint64_t, named))));
        rb_texts_insert(places, place);
    }
    g_autofree char *list = rb_texts_join(places, ", ");
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *text =
        g_strdup_printf("%s has %s that racebench cannot see, at %s%s; %s", name, things, list,
                        named < addresses->len ? " and elsewhere" : "", advice);
    rb_texts_insert(notes->warnings, text);
    rb_notes_assume(notes, what, text);
}

static struct rb_notes scan_file(const char *path) {
    struct scan scan = {.code = rb_code_get(path)};
    ZydisDecoderInit(&scan.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    g_autoptr(GArray) atomics = scan.found[ATOMIC] = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) fences = scan.found[FENCE] = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) vectors = scan.found[VECTOR] = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const GArray *functions = rb_code_functions(scan.code);
    for (guint i = 0; i < functions->len; i++)
        scan_function(&scan, g_array_index(functions, struct rb_function, i));

    struct rb_notes notes = rb_notes_new();
    warn(&notes, path, g_array_append_vals(atomics, fences->data, fences->len), "unseen-atomics",
         "atomic instructions",
         "a data race on what they protect may be false, a bug in their use is missed, and no load "
         "misses a store; use C11 "
         "atomics or __atomic builtins there");
    warn(&notes, path, vectors, "unseen-accesses", "vector accesses",
         "a data race in them is missed; compile them with 'racebench cc', over gcc or a clang "
         "that has the plug-in, as 'racebench doctor' tells");
    if (scan.has_plain_swap && !rb_code_defines(scan.code, "rb_compiled_with_plugin")) {
        g_autofree char *name = g_path_get_basename(path);
        g_autofree char *text = g_strdup_printf("%s was compiled by a clang without racebench's "
                                                "plug-in, so if any compare-and-swap in it "
                                                "is weak, that never failed without a rival",
                                                name);
        rb_notes_assume(&notes, "weak-cas", text);
    }
    return notes;
}

const struct rb_notes *rb_unseen_in(const char *path) {
    static GHashTable *by_path; /* every worker has the same files */
    if (by_path == NULL)
        by_path = g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(by_path, path)) {
        struct rb_notes notes = scan_file(path);
        g_hash_table_insert(by_path, g_strdup(path), g_memdup2(&notes, sizeof notes));
    }
    return g_hash_table_lookup(by_path, path);
}
