/* Files of the repository as strings in the command. */
#ifndef RB_REPLAY_BASE_EMBED_H
#define RB_REPLAY_BASE_EMBED_H

/* Defines `const char name[]`. `path` is from the root, and CMake's rb_embed must list it. */
#define RB_EMBED(name, path)                                                                       \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" RB_SOURCE_DIR "/" path                   \
            "\"\n.byte 0\n.popsection");                                                           \
    __attribute__((visibility("hidden"))) extern const char(name)[]

#endif
