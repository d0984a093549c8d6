/* Only one input in four billion differs. */
unsigned f(unsigned x) { return x * 2654435761u > 7; }
