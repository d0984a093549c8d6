struct __attribute__((packed)) a { char c; long m; } a = {1, 2};
struct b { char c; int m __attribute__((packed)); };
int main(void) { return sizeof a != 9 || sizeof(struct b) != 5 || a.m != 2; }
