/* String search: naive, Knuth-Morris-Pratt, Horspool and wildcards, and edit distance. */
#include <stdio.h>
#include <string.h>

#define TEXT_SIZE 60000
#define LONGEST 255

static char text[TEXT_SIZE + 16];

static size_t write_text(void) {
    static const char *const words[] = {"the", "then", "there", "other", "rather", "a", "an", "and",
                                        "banana", "band", "sand", "stand", "under", "thunder", "of", "over"};
    unsigned long state = 42;
    size_t length = 0;
    while (length < TEXT_SIZE) {
        state = state * 6364136223846793005ul + 1442695040888963407ul;
        for (const char *word = words[state >> 60]; *word; word++) text[length++] = *word;
        text[length++] = ' ';
    }
    return length;
}

int count_naive(const char *haystack, const char *needle) {
    int count = 0;
    for (; *haystack; haystack++) {
        int i = 0;
        while (needle[i] && haystack[i] == needle[i]) i++;
        if (!needle[i]) count++;
    }
    return count;
}

int count_kmp(const char *haystack, int n, const char *needle, int m) {
    int border[LONGEST + 1], count = 0;
    border[0] = -1;
    for (int i = 0, k = -1; i < m; i++) {
        while (k >= 0 && needle[k] != needle[i]) k = border[k];
        border[i + 1] = ++k;
    }
    for (int i = 0, k = 0; i < n; i++) {
        while (k >= 0 && needle[k] != haystack[i]) k = border[k];
        if (++k == m) {
            count++;
            k = border[k];
        }
    }
    return count;
}

int count_horspool(const char *haystack, size_t n, const char *needle, size_t m) {
    size_t skip[256];
    int count = 0;
    for (size_t c = 0; c < 256; c++) skip[c] = m;
    for (size_t i = 0; i + 1 < m; i++) skip[(unsigned char)needle[i]] = m - 1 - i;
    for (size_t at = 0; at + m <= n; at += skip[(unsigned char)haystack[at + m - 1]]) {
        size_t i = m;
        while (i > 0 && haystack[at + i - 1] == needle[i - 1]) i--;
        count += i == 0;
    }
    return count;
}

/* Whether the pattern matches a whole word. */
int matches(const char *word, const char *pattern) {
    const char *star = NULL, *resume = NULL;
    while (*word != ' ') {
        if (*pattern == '*') star = ++pattern, resume = word;
        else if (*pattern == '?' || *pattern == *word) pattern++, word++;
        else if (star) pattern = star, word = ++resume;
        else return 0;
    }
    while (*pattern == '*') pattern++;
    return *pattern == '\0';
}

static int min(int a, int b) { return a < b ? a : b; }

int edit_distance(const char *a, int n, const char *b, int m) {
    int row[LONGEST + 1];
    for (int j = 0; j <= m; j++) row[j] = j;
    for (int i = 1; i <= n; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= m; j++) {
            int above = row[j];
            row[j] = min(min(above, row[j - 1]) + 1, diagonal + (a[i - 1] != b[j - 1]));
            diagonal = above;
        }
    }
    return row[m];
}

int main(void) {
    static const char *const needles[] = {"ana", "the other", "stand under a", "and sand"};
    static const char *const patterns[] = {"*an*d", "t?e*", "*er"};
    size_t length = write_text();
    for (int i = 0; i < 4; i++) {
        size_t m = strlen(needles[i]);
        printf("%s: %d", needles[i], count_naive(text, needles[i]));
        printf(" %d", count_kmp(text, length, needles[i], m));
        printf(" %d\n", count_horspool(text, length, needles[i], m));
    }
    for (int i = 0; i < 3; i++) {
        int count = 0;
        for (size_t at = 0; at < length; at++)
            if (at == 0 || text[at - 1] == ' ') count += matches(text + at, patterns[i]);
        printf("%s: %d\n", patterns[i], count);
    }
    for (int i = 1; i <= 3; i++) printf("distance %d\n", edit_distance(text, 200 + i, text + 1000 * i, 250 - i));
    return 0;
}
