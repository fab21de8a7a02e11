/* Gathers the library's code in one piece, so that a stack can tell its frames from the program's. */
SECTIONS {
    .text : {
        HIDDEN(rb_code_start = .);
        *(.text .text.*)
        HIDDEN(rb_code_end = .);
    }
    /* And its variables, to tell them from the program's. */
    .data : { HIDDEN(rb_data_start = .); *(.data .data.*) HIDDEN(rb_data_end = .); }
    .bss : { HIDDEN(rb_bss_start = .); *(.bss) *(.bss.*) HIDDEN(rb_bss_end = .); }
    /* The variables that go from process to process: see base/lifetime.h. */
    rb_travels : { *(rb_travels) *(rb_table_travels) }
}
