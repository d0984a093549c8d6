/* A struct is copied field by field. */
struct s { int x, y; } g;
void f(struct s *restrict a) { struct s t = g; *a = t; }
