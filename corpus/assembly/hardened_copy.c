/* flags: -fstack-protector-strong -D_FORTIFY_SOURCE=2 */
#include <string.h>
void use(char *);
void label(const char *text) {
    char copy[16];
    strcpy(copy, text);
    use(copy);
}
