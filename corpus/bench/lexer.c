/* State machines: a tokeniser written as a switch, and a UTF-8 decoder driven by a table. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum state { START, NAME, INTEGER, FRACTION, STRING, ESCAPE, SLASH, COMMENT, COMMENT_STAR };
enum token { T_NAME, T_INTEGER, T_REAL, T_STRING, T_COMMENT, T_PUNCTUATION, TOKEN_KINDS };

struct lexer {
    enum state state;
    unsigned line;
    uint32_t value, digest;
    long counts[TOKEN_KINDS];
};

static bool is_digit(int c) { return c >= '0' && c <= '9'; }
static bool is_letter(int c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

static void emit(struct lexer *lexer, enum token token) {
    lexer->counts[token]++;
    lexer->digest = (lexer->digest ^ lexer->value ^ token) * 16777619u;
    lexer->value = 0;
    lexer->state = START;
}

/* The input may stop anywhere, and go on in the next call. */
void feed(struct lexer *lexer, const unsigned char *input, size_t length) {
    for (size_t i = 0; i < length;) {
        int c = input[i];
        switch (lexer->state) {
        case START:
            if (is_letter(c)) lexer->state = NAME, lexer->value = c;
            else if (is_digit(c)) lexer->state = INTEGER, lexer->value = c - '0';
            else if (c == '"') lexer->state = STRING;
            else if (c == '/') lexer->state = SLASH;
            else if (c == '\n') lexer->line++;
            else if (c != ' ' && c != '\t') emit(lexer, T_PUNCTUATION);
            break;
        case NAME:
            if (!is_letter(c) && !is_digit(c)) {
                emit(lexer, T_NAME);
                continue;
            }
            lexer->value = lexer->value * 33 + c;
            break;
        case INTEGER:
        case FRACTION:
            if (is_digit(c)) {
                lexer->value = lexer->value * 10 + (c - '0');
            } else if (c == '.' && lexer->state == INTEGER) {
                lexer->state = FRACTION;
            } else {
                emit(lexer, lexer->state == INTEGER ? T_INTEGER : T_REAL);
                continue;
            }
            break;
        case STRING:
            if (c == '"') emit(lexer, T_STRING);
            else if (c == '\\') lexer->state = ESCAPE;
            else lexer->value += c;
            break;
        case ESCAPE:
            lexer->value += c == 'n' ? '\n' : c == 't' ? '\t' : c;
            lexer->state = STRING;
            break;
        case SLASH:
            if (c != '*') {
                emit(lexer, T_PUNCTUATION);
                continue;
            }
            lexer->state = COMMENT;
            break;
        case COMMENT:
            if (c == '*') lexer->state = COMMENT_STAR;
            break;
        case COMMENT_STAR:
            if (c == '/') emit(lexer, T_COMMENT);
            else if (c != '*') lexer->state = COMMENT;
            break;
        }
        i++;
    }
}

/* The sum of the code points, or -1. The state is the number of bytes still to come. */
long sum_code_points(const unsigned char *input, size_t length) {
    enum { BAD = 4 };
    static const uint8_t classes[16] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 4};
    static const uint8_t masks[5] = {0x7f, 0x3f, 0x1f, 0x0f, 0x07};
    static const uint8_t next[4][5] = {
        {0, BAD, 1, 2, 3}, {BAD, 0, BAD, BAD, BAD}, {BAD, 1, BAD, BAD, BAD}, {BAD, 2, BAD, BAD, BAD}};
    uint32_t state = 0, point = 0;
    long sum = 0;
    while (length--) {
        uint8_t byte = *input++, class = classes[byte >> 4];
        point = (state ? point << 6 : 0) | (byte & masks[class]);
        state = next[state][class];
        if (state == BAD) return -1;
        if (state == 0) sum += point;
    }
    return sum;
}

int main(void) {
    static const char *const pieces[] = {
        "count ", "x1", " = ", "1024 ", "3.14159 ", "\"caf\xc3\xa9\\n\"", "/* \xe2\x82\xac ** rate */", ";\n",
        "(", ")", " / ", "while_not_done ", "\t", "\"say \\\"\xf0\x9f\x99\x82\\\"\"", ", ", "return "};
    static unsigned char source[40000];
    size_t length = 0;
    for (uint32_t state = 7; length < sizeof source - 32; state = state * 1664525 + 1013904223)
        for (const char *p = pieces[state >> 28]; *p; p++) source[length++] = *p;

    struct lexer lexer = {START, 1, 0, 2166136261u, {0}};
    long points = 0;
    for (size_t chunk = 64; chunk <= 4096; chunk *= 2) {
        for (size_t at = 0; at < length; at += chunk) feed(&lexer, source + at, length - at < chunk ? length - at : chunk);
        points += sum_code_points(source, length);
    }
    for (int token = 0; token < TOKEN_KINDS; token++) printf("%ld ", lexer.counts[token]);
    printf("tokens on %u lines, digest %08x, code points %ld\n", lexer.line, (unsigned)lexer.digest, points);
    return 0;
}
