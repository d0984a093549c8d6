int a;
int b;

void f1(int c, int d, int e) {
    switch (0) {
    case 0:
        {
            int g = 1;
            goto L1;
        L2:
            switch (d) {
            case 1:
                0 + (e || (c && 0));
            case 0:
                a = *(g ? &e : 0);
            }
            if (g && g)
                goto L2;
        L1:
            a;
            if (e && g--)
                goto L2;
            b = 0;
            goto L2;
        }
    }
}

int main(void) {}
