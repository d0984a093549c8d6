/* With no newline after it, a backslash splices nothing. */
int main(void) { return 0; }
\