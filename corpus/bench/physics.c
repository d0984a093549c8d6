/* Floating point: gravitating bodies, heat flow, Gaussian elimination and the Mandelbrot set. */
#include <stdio.h>

#define BODIES 12
#define GRID 48
#define ORDER 60

struct body {
    double position[3], velocity[3], mass;
};

static double uniform(void) {
    static unsigned state = 12345;
    state = state * 1664525u + 1013904223u;
    return (state >> 8) / 16777216.0;
}

static double magnitude(double x) { return x < 0 ? -x : x; }

/* This force falls with the distance and not its square, so it takes no root. */
void advance(struct body *bodies, int count, double dt) {
    for (int i = 0; i < count; i++)
        for (int j = i + 1; j < count; j++) {
            double delta[3], squared = 0.5;
            for (int k = 0; k < 3; k++) {
                delta[k] = bodies[j].position[k] - bodies[i].position[k];
                squared += delta[k] * delta[k];
            }
            double scale = dt / squared;
            for (int k = 0; k < 3; k++) {
                bodies[i].velocity[k] += delta[k] * bodies[j].mass * scale;
                bodies[j].velocity[k] -= delta[k] * bodies[i].mass * scale;
            }
        }
    for (int i = 0; i < count; i++)
        for (int k = 0; k < 3; k++) bodies[i].position[k] += dt * bodies[i].velocity[k];
}

void diffuse(float to[GRID][GRID], float from[GRID][GRID]) {
    for (int y = 1; y < GRID - 1; y++)
        for (int x = 1; x < GRID - 1; x++)
            to[y][x] = 0.25f * (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]);
}

/* The last column is the right-hand side. */
void solve(size_t n, double rows[][ORDER + 1], double *x) {
    for (size_t column = 0; column < n; column++) {
        size_t pivot = column;
        for (size_t row = column + 1; row < n; row++)
            if (magnitude(rows[row][column]) > magnitude(rows[pivot][column])) pivot = row;
        for (size_t k = column; k <= n; k++) {
            double kept = rows[column][k];
            rows[column][k] = rows[pivot][k];
            rows[pivot][k] = kept;
        }
        for (size_t row = column + 1; row < n; row++) {
            double factor = rows[row][column] / rows[column][column];
            for (size_t k = column; k <= n; k++) rows[row][k] -= factor * rows[column][k];
        }
    }
    for (size_t row = n; row-- > 0;) {
        double rest = rows[row][n];
        for (size_t k = row + 1; k < n; k++) rest -= rows[row][k] * x[k];
        x[row] = rest / rows[row][row];
    }
}

int escape_time(double re, double im, int limit) {
    double x = 0, y = 0;
    int steps = 0;
    while (steps < limit && x * x + y * y <= 4) {
        double next = x * x - y * y + re;
        y = 2 * x * y + im;
        x = next;
        steps++;
    }
    return steps;
}

int main(void) {
    static struct body bodies[BODIES];
    for (int i = 0; i < BODIES; i++) {
        for (int k = 0; k < 3; k++) bodies[i].position[k] = 10 * uniform() - 5;
        bodies[i].mass = 0.5 + uniform();
    }
    for (int step = 0; step < 500; step++) advance(bodies, BODIES, 0.005);
    printf("body at %.4f %.4f\n", bodies[0].position[0], bodies[0].position[2]);

    static float plates[2][GRID][GRID];
    for (int x = 0; x < GRID; x++) plates[0][0][x] = plates[1][0][x] = 100;
    for (int step = 0; step < 80; step++) diffuse(plates[~step & 1], plates[step & 1]);
    printf("heat %.2f\n", plates[0][5][GRID / 2]);

    static double rows[ORDER][ORDER + 1], x[ORDER];
    for (size_t n = ORDER - 3; n <= ORDER; n++) {
        for (size_t row = 0; row < n; row++)
            for (size_t k = 0; k <= n; k++) rows[row][k] = uniform() - 0.5;
        solve(n, rows, x);
        printf("solution %.5f\n", x[0]);
    }

    long steps = 0;
    for (int row = 0; row < 64; row++)
        for (int column = 0; column < 96; column++) steps += escape_time(column / 32.0 - 2.01, row / 32.0 - 0.99, 60);
    printf("mandelbrot %ld\n", steps);
    return 0;
}
