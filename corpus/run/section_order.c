/* The objects of a named section lie in the order of their definitions, whatever refers to them first. */
int printf(const char *, ...);

extern int third, __start_table[], __stop_table[];
int *last = &third;
static int first __attribute__((section("table"), used)) = 1;
static int second __attribute__((section("table"))) = 2;
int third __attribute__((section("table"))) = 3;
int *middle = &second;

int main(void) {
    for (int *entry = __start_table; entry < __stop_table; entry++) printf("%d", *entry);
}
