/* Gathers the library's code in one piece, so that a stack can tell its frames from the program's. */
SECTIONS {
    .text : {
        HIDDEN(rb_code_start = .);
        *(.text .text.*)
        HIDDEN(rb_code_end = .);
    }
    /* And its variables, to tell them from the program's. The small ones, which every schedule
     * writes, make as few pages to copy back as they can. base/lifetime.h has the kinds. */
    .data : ALIGN(4096) {
        HIDDEN(rb_data_start = .);
        HIDDEN(rb_travellers = .);
        *(rb_table_travels)
        . = ALIGN(4096);
        *(rb_travels)
        HIDDEN(rb_travellers_end = .);
        *(.data .data.* .bss)
        HIDDEN(rb_data_end = .);
    }
    .bss : { HIDDEN(rb_bss_start = .); *(.bss.*) HIDDEN(rb_bss_end = .); }
}
