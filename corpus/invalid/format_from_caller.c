/* flags: -Wformat -Werror=format-security */
#include <stdio.h>
void say(const char *text) { printf(text); }
