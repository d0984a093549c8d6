/* A hundred temporaries are live at one error label. As variables, each would be cleared on every edge
   that comes before its value. In memory it is cleared once. */
void *make(void);
void release(void *);

#define TEN(step, n) step(n##0) step(n##1) step(n##2) step(n##3) step(n##4) step(n##5) step(n##6) step(n##7) step(n##8) step(n##9)
#define ALL(step) TEN(step, a) TEN(step, b) TEN(step, c) TEN(step, d) TEN(step, e) TEN(step, f) TEN(step, g) TEN(step, h) TEN(step, i) TEN(step, j)
#define DECLARE(t) void *t = 0;
#define MAKE(t) if (!(t = make())) goto error;
#define RELEASE(t) release(t);

int build(void) {
    ALL(DECLARE)
    ALL(MAKE)
    return 1;
error:
    ALL(RELEASE)
    return 0;
}
