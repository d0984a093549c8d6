/* The priority 65535 is the same as none, so these run in the order of their definitions. */
int putchar(int);

__attribute__((constructor)) static void a(void) { putchar('a'); }
__attribute__((constructor(65535))) static void b(void) { putchar('b'); }
__attribute__((constructor(65534))) static void c(void) { putchar('c'); }

int main(void) { putchar('\n'); }
