/* Blocks with labels in them, compound literals and temporaries share their space too, or the stack overflows. */
#include <stdio.h>

struct page { char bytes[4096]; };

__attribute__((noinline)) int use(char *p) { return ++p[0] & 1; }
__attribute__((noinline)) int take(struct page page) { return page.bytes[0]; }
__attribute__((noinline)) struct page make(void) { return (struct page){{1}}; }

#define RETRY(n) { char buffer[4096]; buffer[0] = 1; again##n: if (!use(buffer)) goto again##n; sum += buffer[0]; }
#define LITERAL { sum += use((char[4096]){2}); }
#define TEMPORARY if (make().bytes[0]) sum += take(shared);

static struct page shared = {{5}};

int recurse(int depth) {
    int sum = 0;
    if (!depth) return 0;
    RETRY(1) RETRY(2) RETRY(3) LITERAL LITERAL LITERAL TEMPORARY TEMPORARY TEMPORARY
    switch (depth & 1) {
        char skipped[4096];
    case 0:
        skipped[0] = 0;
        sum += use(skipped);
    default:;
    }
    return (sum + recurse(depth - 1)) % 1000003;
}

int main(void) { printf("%d\n", recurse(1200)); }
