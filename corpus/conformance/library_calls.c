/* Calls of the C library that the compiler may replace by instructions, or by other calls. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static int is_word(int c) { return isalnum(c) || c == '_'; }

static int shout(char *text) {
    int words = 0;
    for (; *text; text++) {
        words += is_word(text[0]) && !is_word(text[1]);
        *text = islower(*text) ? toupper(*text) : tolower(*text);
    }
    return words;
}

static void roots(volatile double x) {
    errno = 0;
    double root = sqrt(x);
    int error = errno;
    errno = 0;
    float short_root = sqrtf(x);
    printf("%a %a %d %d\n", isnan(root) ? -1 : root, isnan(short_root) ? -1 : short_root, error == EDOM, errno == EDOM);
}

int main(void) {
    char text[32];
    int calls = 0;
    memset(text, '?', sizeof text);
    strcpy(text, "one Two_2, three\0four");
    printf("%d %c\n", shout(text), text[17]);
    printf("%s\n", text + calls++);
    printf("%c", 'a' + calls++);
    printf("-");
    printf("100%%\n");
    printf("a line\n");
    printf("no end, ");
    printf("unused\n", calls++);
    fprintf(stdout, "%s", text + 4);
    fprintf(stdout, "%c", 256 + '!');
    fprintf(stdout, "\n");
    fprintf(stdout, "to a stream\n");
    printf("%d\n", printf("counted\n") + calls);
    roots(2);
    roots(-0.0);
    roots(-4);
    roots(INFINITY);
    roots(NAN);
    return 0;
}
