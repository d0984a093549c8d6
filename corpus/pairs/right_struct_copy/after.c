/* A struct is copied field by field. */
struct s { int x, y; } g;
void f(struct s *restrict a) { int x = g.x, y = g.y; a->x = x; a->y = y; }
