/* flags: -fno-omit-frame-pointer */
/* The frame record of a variadic function lies just below its frame pointer, as any other's does. */
#include <stdarg.h>
#include <stdio.h>

__attribute__((noinline)) static int record_is_in_place(void *caller, ...) {
    va_list rest;
    va_start(rest, caller);
    int one = va_arg(rest, int);
    va_end(rest);
    void **frame = __builtin_frame_address(0);
    fflush(stdout);
    return one * (frame[-2] == caller) + (frame[-1] == __builtin_return_address(0));
}

int main(void) { printf("%d\n", record_is_in_place(__builtin_frame_address(0), 1)); }
