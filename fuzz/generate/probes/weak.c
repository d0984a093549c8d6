extern int missing[2] __attribute__((weak));
int absent(void) __attribute__((weak));
#pragma weak object
int object = 1;
__attribute__((weak)) int get(void) { return object; }
static int *const address = missing;
int main(void) { return missing || absent || address || get() != 1; }
