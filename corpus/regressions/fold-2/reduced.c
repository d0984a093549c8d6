int a;
int b;

void f1(int c, ...) {
    __builtin_va_list d;
    long *e = __builtin_va_arg(d, long *);
    if (((*e * 1) & ~(1 * *e)) >= 1) {
        switch (*e) {
        case 0x100000000000000:
            a = 0;
            break;
        default:
            *e |= 0;
        }
        if (b)
            return;
    }
}

int main(void) {}
