/* Only an integer constant expression makes a null pointer or a fixed length; elsewhere, whatever folds will do. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define IS_CONSTANT(x) (sizeof(int) == sizeof(*(1 ? (void *)((long)(x) * 0l) : (int *)1)))
#define CLASSIFY(x) printf("%s: %d\n", #x, IS_CONSTANT(x))

struct pair { int first, second; };
int global[4];
_Thread_local int own;
char folded_at_file_scope[(int)(1.5 * 2.0)];

static void null_pointer_constants(int x) {
    CLASSIFY(4);
    CLASSIFY((int)1.5);
    CLASSIFY(sizeof x++);
    CLASSIFY(offsetof(struct pair, second));
    CLASSIFY(1 ? 2 : (1, 2));
    CLASSIFY(0 && 1 / 0);
    CLASSIFY(1u << 31);
    CLASSIFY(__builtin_strlen("abc"));
    CLASSIFY(__builtin_constant_p(x) ? x : 1);
    CLASSIFY(_Generic(x, int: 1, default: x));
    CLASSIFY(x);
    CLASSIFY(1.0 + 2.0);
    CLASSIFY((int)-1.5);
    CLASSIFY(1.0 < 2.0);
    CLASSIFY(0 && x);
    CLASSIFY(1 ? 2 : x);
    CLASSIFY((1, 2));
    CLASSIFY(1 << 31);
    CLASSIFY((long)(void *)0);
    CLASSIFY(strlen("abc"));
    printf("cast twice: %d\n", _Generic(1 ? (void *)(void *)0 : &x, int *: 1, void *: 0));
}

static void lengths(int x) {
    int i = 0;
    char from_floats[3][(int)(1.5 * 2.0)];
    char from_skipped[3][1 ? 2 : x];
    char fixed[3][(int)2.5];
    size_t size = sizeof from_floats[i++];
    size += sizeof from_skipped[i++];
    size += sizeof fixed[i++];
    printf("size %zu, evaluated %d\n", size, i);
    typedef char Row[(int)(1.5 * 2.0)];
    struct { Row rows[2]; char more[1.0 < 2.0]; } members;
    printf("%zu %zu\n", sizeof members, sizeof folded_at_file_scope);
}

static void folded_anyway(int x) {
    char local[4];
    struct pair pair;
    _Static_assert((_Bool)local, "an array is never null");
    _Static_assert(&x != 0 && !!&own && &pair.second, "nor is any other object");
    _Static_assert(&x != global, "a local is no other object");
    _Static_assert(!(x && 0) && (x || 1) && (x ? 1 : 1), "the value does not matter");
    enum { DISTANCE = &local[3] - &local[1], NOTHING = x * 0 + (x - x), ORDER = __builtin_strcmp("a", "b") < 0 };
    const int limit = 5;
    static int twice = 2 * limit;
    switch (x) {
    case (int)(0.5 * 2): printf("%d %d %d %d\n", DISTANCE, NOTHING, ORDER, twice);
    }
    printf("%d %d %d\n", strncmp("abc", "abd", 2), strcmp("b", "ab") > 0, memcmp("a\0b", "a\0c", 3) < 0);
}

int main(void) {
    null_pointer_constants(1);
    lengths(1);
    folded_anyway(1);
}
