/* Unknown: unpun. One byte of a stored pointer is overwritten, and the pointer is then followed. */
char f(char *p, char y) {
    union { char *p; char b[8]; } u;
    u.p = p;
    u.b[3] = y;
    return *u.p;
}
