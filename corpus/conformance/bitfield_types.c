/* As in gcc, a bit-field has a type of exactly its width, which its value keeps until it is promoted. */
#include <stdio.h>

#define NAME(x) \
    _Generic(x, _Bool: "_Bool", unsigned char: "unsigned char", short: "short", int: "int", unsigned: "unsigned", \
             unsigned long: "unsigned long", default: "its own")
#define DESCRIBE(x) printf("%s: %zu bytes, %s\n", #x, sizeof(x), NAME(x))
#define SHOW(value) printf("%s: %ld\n", #value, (long)(value))

struct {
    unsigned three : 3, eight : 8, whole : 32;
    int nine : 9, sixteen : 16;
    long word : 32;
    unsigned long forty : 40;
    _Bool flag : 1;
} s;

static void types(int one) {
    DESCRIBE(s.three = 1);
    DESCRIBE(s.eight += 1);
    DESCRIBE(s.nine++);
    DESCRIBE(--s.sixteen);
    DESCRIBE((one, s.whole));
    DESCRIBE(({ s.word; }));
    DESCRIBE(s.flag = 1);
    DESCRIBE(+s.nine);
    DESCRIBE(one ? s.three : s.three);
    DESCRIBE(one ? s.forty : 0);
    DESCRIBE(s.forty + 1);
    DESCRIBE(s.forty + 1ul);
    DESCRIBE((unsigned)s.three);
    printf("%s, %s\n", NAME(s.three), NAME(s.eight));
}

static void values(int one) {
    s.three = s.forty = 1;
    SHOW(({ s.three; }) - 2);
    SHOW(({ one++; s.three = 1; }) - 2);
    SHOW(({ s.forty; }) - 2);
    SHOW((one ? s.forty : 0) - 2);
    SHOW(__builtin_add_overflow_p(6, one, s.three));
    s.forty = -1;
    switch (s.forty) {
    case -1: puts("a case is converted to the field's width");
    }
}

static void objects(int thirteen) {
    __typeof__(s.three = 0) copy = thirteen;
    SHOW(copy);
    SHOW(copy += 4);
    SHOW(copy - 2);
    __auto_type inferred = (0, s.nine);
    inferred = 255;
    SHOW(++inferred);
    static __typeof__(s.forty + 0) wide = -1;
    SHOW(wide);
}

int main(void) {
    types(1);
    values(1);
    objects(13);
}
