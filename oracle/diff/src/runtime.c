/* As much of the C library as generated programs call. A format that it does not know traps. */
typedef unsigned long size_t;

__asm__(".globl _start\n"
        "_start: ld a0, 0(sp)\n"
        "        addi a1, sp, 8\n"
        "        call main\n"
        "        li a7, 93\n" /* exit */
        "        ecall");

/* A caller that keeps a value in one of these across a call must not get away with it. */
static void spoil_temporaries(void) {
    __asm__ volatile(".irp r, t0,t1,t2,t3,t4,t5,t6,a1,a2,a3,a4,a5,a6,a7\n li \\r, -1234\n .endr\n"
                     ".irp r, 0,1,2,3,4,5,6,7,10,11,12,13,14,15,16,17,28,29,30,31\n fmv.d.x f\\r, t0\n .endr"
                     ::: "t0", "t1", "t2", "t3", "t4", "t5", "t6", "a1", "a2", "a3", "a4", "a5", "a6", "a7");
}

static void write_out(const char *text, size_t length) {
    register long file __asm__("a0") = 1, call __asm__("a7") = 64;
    register const char *start __asm__("a1") = text;
    register size_t count __asm__("a2") = length;
    __asm__ volatile("ecall" : "+r"(file) : "r"(start), "r"(count), "r"(call) : "memory");
    if (file != (long)length) __builtin_trap();
}

int printf(const char *format, ...) {
    enum { LONGEST_NUMBER = 16 };
    char text[4096], *end = text;
    __builtin_va_list rest;
    __builtin_va_start(rest, format);
    for (; *format; format++) {
        if (end + LONGEST_NUMBER > text + sizeof text) __builtin_trap();
        if (*format != '%') {
            *end++ = *format;
            continue;
        }
        int is_long = *++format == 'l', shift = 60;
        format += is_long;
        if (*format != 'x' && *format != 'X') __builtin_trap();
        unsigned long number = is_long ? __builtin_va_arg(rest, unsigned long) : __builtin_va_arg(rest, unsigned);
        while (shift > 0 && number >> shift == 0) shift -= 4;
        for (; shift >= 0; shift -= 4)
            *end++ = (*format == 'x' ? "0123456789abcdef" : "0123456789ABCDEF")[number >> shift & 15];
    }
    __builtin_va_end(rest);
    write_out(text, end - text);
    spoil_temporaries();
    return end - text;
}

void *memmove(void *to, const void *from, size_t length) {
    for (size_t done = 0; done < length; done++) {
        size_t at = (size_t)to <= (size_t)from ? done : length - 1 - done;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    spoil_temporaries();
    return to;
}

void *memcpy(void *, const void *, size_t) __attribute__((alias("memmove")));

void *memset(void *to, int byte, size_t length) {
    while (length > 0) ((char *)to)[--length] = byte;
    spoil_temporaries();
    return to;
}

int strcmp(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return (unsigned char)*a - (unsigned char)*b;
}
