/* flags: -fsigned-char -fcommon */
/* Plain char can be made signed, and a tentative definition common. */
#include <stdio.h>

char tentative;

int main(void) {
    tentative = '\xFF';
    printf("%d\n", tentative);
}
