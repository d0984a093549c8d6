/* Bytes that may be misaligned stay bytes, and so does a packed member. */
unsigned field(const unsigned char *p) { return p[1] | p[2] << 8 | p[3] << 16 | (unsigned)p[4] << 24; }

struct __attribute__((packed)) header { char tag; long length; int items[2]; };

long length(const struct header *header) { return header->length; }
int item(const struct header *header, long index) { return header->items[index]; }
void put(volatile struct header *header, long length) { header->length = length; }
