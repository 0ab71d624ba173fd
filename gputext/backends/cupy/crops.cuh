struct Point {
  int x, y;
};

// The planes are the crops' shades. `depths` is a canvas like theirs.
struct Crops {
  Planes shades;
  u8* depths;
  Table<Crop> table;
  Table<Column> columns;
  Images images;

  __device__ Image image(int crop) const { return images[table[crop][Crop::image]]; }
  // The image's pixel that a crop's pixel is taken from.
  __device__ Point place(int crop, int x, int y) const {
    const i64* column = columns[table[crop][Crop::first] + x];
    return {(int)((column[Column::x] + y * column[Column::dx]) >> FINE_BITS),
            (int)((column[Column::y] + y * column[Column::dy]) >> FINE_BITS)};
  }
  __device__ bool in_body(int crop, int y) const {
    return table[crop][Crop::body_top] <= y && y < table[crop][Crop::body_bottom];
  }
};
