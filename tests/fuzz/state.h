/* Gathers the programs' variables in two sections, which the harness restores before each run. */
#pragma clang section data = "program_data" bss = "program_bss"
