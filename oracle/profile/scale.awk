# Prints a C file that is large in one `direction`. Its usual size is multiplied by `factor`.

function functions(n, i) {
    for (i = 0; i < n; i++) {
        printf "long f%d(long *p, int n) { long s = %d; for (int i = 0; i < n; i++) s += p[i] > s ? next(s) : %d;", i, i, i
        print (i % 4 ? " return s + f" i - 1 "(p, n - 1); }" : " return s; }")
    }
}

function blocks(n, i) {
    print "long f(long *p, long a, long b) {"
    for (i = 0; i < n; i++) printf "if (p[%d] > a) b += next(a + %d); else a ^= b + %d;\n", i, i * 77777, i
    print "return a + b; }"
}

function variables(n, i) {
    print "long f(long s) {"
    for (i = 0; i < n; i++) printf "long v%d = next(%d);\n", i, i
    print "while (input) {"
    for (i = 0; i < n; i++) printf "v%d += v%d ^ input;\n", i, (i + 1) % n
    print "if (input) s = next(s); }"
    for (i = 0; i < n; i++) printf "s = s * 3 + v%d;\n", i
    print "return s; }"
}

function depth(n, i) {
    print "long f(long *p, long s, int n) {"
    for (i = 0; i < n; i++) printf "for (int i%d = 0; i%d < n; i%d++) { s += p[i%d];\n", i, i, i, i
    print "s = next(s);"
    for (i = 0; i < n; i++) print "}"
    print "return s; }"
}

function cases(n, i) {
    print "long f(long *p, long a, long b) { for (;;) switch (*p++) {"
    for (i = 0; i < n; i++) printf "case %d: a = a * %d + b; if (a > %d) b = next(b); break;\n", i, i * 77777 + 3, i
    print "default: return a + b; } }"
}

function initialiser(n, i) {
    print "static const struct { int key; const char *name; double weight; } table[] = {"
    for (i = 0; i < n; i++) printf "{%d, \"name %d\", %d.5},\n", i * 7, i, i
    print "};\nconst char *f(long i) { return table[i].key > table[3].weight ? table[i].name : 0; }"
}

function macros(n, i) {
    print "#define JOIN(a, b) a##b\n#define TWICE(x) ((x) + (x))\n#define ITEM(n) JOIN(item, n) = TWICE(TWICE(n)),\nenum {"
    for (i = 0; i < n; i++) printf "ITEM(%d)\n", i
    print "};\nlong f(void) { return item7; }"
}

BEGIN {
    print "long next(long);\nextern volatile long input;"
    if (direction == "functions") functions(200 * factor)
    else if (direction == "blocks") blocks(300 * factor)
    else if (direction == "variables") variables(200 * factor)
    else if (direction == "depth") depth(10 * factor)
    else if (direction == "cases") cases(300 * factor)
    else if (direction == "initialiser") initialiser(5000 * factor)
    else if (direction == "macros") macros(5000 * factor)
    else exit 2
}
