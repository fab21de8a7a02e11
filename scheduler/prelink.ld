/* Gathers the library's code in one piece, so that a stack can tell its frames from the program's. */
SECTIONS {
    .text : {
        HIDDEN(rb_code_start = .);
        *(.text .text.*)
        HIDDEN(rb_code_end = .);
    }
    /* The variables that go from process to process: see base/lifetime.h. */
    rb_travels : { *(rb_travels) *(rb_table_travels) }
}
