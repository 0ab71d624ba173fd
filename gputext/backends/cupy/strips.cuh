struct Place {
  int x, y;
};

// The planes are the strips' shades. `depths` is a canvas like theirs.
struct Strips {
  Planes shades;
  u8* depths;
  Table<Strip> table;
  Table<Column> columns;
  Images images;

  __device__ Image image(int strip) const { return images[table[strip][Strip::image]]; }
  // The image's pixel that a strip's pixel is taken from.
  __device__ Place place(int strip, int x, int y) const {
    const i64* column = columns[table[strip][Strip::first] + x];
    return {(int)((column[Column::x] + y * column[Column::dx]) >> FINE_BITS),
            (int)((column[Column::y] + y * column[Column::dy]) >> FINE_BITS)};
  }
  __device__ bool in_core(int strip, int y) const {
    return table[strip][Strip::core0] <= y && y < table[strip][Strip::core1];
  }
};
