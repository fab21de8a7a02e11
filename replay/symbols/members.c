#include "replay/symbols/members.h"

#include "replay/symbols/source.h"

#include <dwarf.h>
#include <inttypes.h>

/* 0 unless it has a fixed one. */
static Dwarf_Addr address_of(Dwarf_Die *variable) {
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps = NULL;
    size_t count = 0;
    Dwarf_Addr address = 0;
    if (dwarf_attr(variable, DW_AT_location, &location) == NULL ||
        dwarf_whatform(&location) != DW_FORM_exprloc ||
        dwarf_getlocation(&location, &steps, &count) != 0 || count != 1)
        return 0;
    if (steps->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, steps, &indexed) == 0)
        dwarf_formaddr(&indexed, &address);
    return steps->atom == DW_OP_addr ? steps->number : address;
}

void rb_index_variables(Dwarf_Die *scope, GHashTable *variables) {
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        Dwarf_Addr address = tag == DW_TAG_variable ? address_of(&child) : 0;
        if (address != 0)
            g_hash_table_insert(variables, GSIZE_TO_POINTER(address),
                                g_memdup2(&child, sizeof child));
        else if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
            rb_index_variables(&child, variables);
    }
}

/* Without its typedefs and qualifiers. */
static bool type_of(Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) != NULL &&
           dwarf_peel_type(type, type) == 0;
}

static uint64_t size_of(Dwarf_Die *type) {
    Dwarf_Word size = 0;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

static uint64_t number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

struct part {
    Dwarf_Die type;
    uint64_t offset, size; /* of the bytes that it must hold */
    GString *name;
};

static bool enter_element(struct part *part) {
    uint64_t stride = size_of(&part->type);
    Dwarf_Die range;
    for (int end = dwarf_child(&part->type, &range); end == 0;
         end = dwarf_siblingof(&range, &range)) {
        stride /= dwarf_hasattr(&range, DW_AT_count) ? MAX(number_of(&range, DW_AT_count), 1)
                                                     : number_of(&range, DW_AT_upper_bound) + 1;
        if (stride == 0 || part->offset % stride + part->size > stride)
            return false;
        g_string_append_printf(part->name, "[%" PRIu64 "]", part->offset / stride);
        part->offset %= stride;
    }
    Dwarf_Die array = part->type;
    return type_of(&array, &part->type);
}

static bool enter_member(struct part *part) {
    const char *file = dwarf_decl_file(&part->type), *kind = dwarf_diename(&part->type);
    bool is_system = file != NULL && rb_is_system_source(file);
    if (is_system && (kind == NULL || !g_str_has_prefix(kind, "array<")))
        return false;
    Dwarf_Die member, type;
    for (int end = dwarf_child(&part->type, &member); end == 0;
         end = dwarf_siblingof(&member, &member)) {
        uint64_t start = number_of(&member, DW_AT_data_member_location);
        if (!dwarf_hasattr(&member, DW_AT_data_member_location) ||
            dwarf_hasattr(&member, DW_AT_bit_size) || !type_of(&member, &type) ||
            part->offset < start || part->offset + part->size > start + size_of(&type) ||
            (dwarf_tag(&member) == DW_TAG_inheritance && size_of(&type) == 1))
            continue;
        if (dwarf_diename(&member) != NULL && !is_system)
            g_string_append_printf(part->name, ".%s", dwarf_diename(&member));
        part->type = type;
        part->offset -= start;
        return true;
    }
    return false;
}

uint64_t rb_append_members(Dwarf_Die *variable, uint64_t offset, uint64_t size, GString *name) {
    struct part part = {.offset = offset, .size = MAX(size, 1), .name = name};
    for (bool goes_on = type_of(variable, &part.type); goes_on;) {
        int tag = dwarf_tag(&part.type);
        goes_on =
            tag == DW_TAG_array_type
                ? enter_element(&part)
                : (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) && enter_member(&part);
    }
    return part.offset;
}
