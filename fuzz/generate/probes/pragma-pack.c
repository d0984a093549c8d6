#pragma pack(push, 2)
struct a { char c; long m; };
#pragma pack(pop)
#pragma pack(1)
struct b { char c; long m; };
#pragma pack()
int main(void) { return sizeof(struct a) != 10 || sizeof(struct b) != 9; }
