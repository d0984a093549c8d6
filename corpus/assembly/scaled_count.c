/* flags: -march=rv64gc_zba_zbb */
#ifdef __riscv_zbb
int bits(unsigned long *words, long at) { return __builtin_popcountl(words[at]); }
#endif
