#include_next <sys/cdefs.h>

/* There is no __builtin_va_arg_pack. Without these, glibc uses macros in place of its variadic inline wrappers. */
#undef __va_arg_pack
#undef __va_arg_pack_len
