// Images, the planes of a canvas, and their regions.

struct Image {
  const u8* pixels;
  int width, height, channels;

  __device__ const u8* at(int x, int y) const { return pixels + ((i64)y * width + x) * channels; }
  __device__ const u8* nearest(int x, int y) const {
    return at(clamp(x, 0, width - 1), clamp(y, 0, height - 1));
  }
  __device__ bool holds(int x, int y) const {
    return (unsigned)x < (unsigned)width && (unsigned)y < (unsigned)height;
  }
};

struct Images {
  Table<Source> sources;

  __device__ Image operator[](i64 index) const {
    const i64* row = sources[index];
    return {(const u8*)row[Source::address], (int)row[Source::width], (int)row[Source::height],
            (int)row[Source::channels]};
  }
};

// A plane on its canvas.
struct Frame {
  int start, stride, width, height;

  __device__ int index(int x, int y) const { return start + y * stride + x; }
  __device__ int nearest(int x, int y) const {
    return index(clamp(x, 0, width - 1), clamp(y, 0, height - 1));
  }
  __device__ bool holds(int x, int y) const {
    return (unsigned)x < (unsigned)width && (unsigned)y < (unsigned)height;
  }
};

// A tile may jut out to the right of its plane, where `inside` is false.
struct Pixel {
  int at;  // in the canvas
  int x, y;
  bool inside;
};

// A warp's tile. A loop over it walks down this lane's column, with the whole warp in step.
struct WarpTile {
  int plane, left, top, rows;  // a warp past the last tile has no rows
  Frame frame;

  struct Walk {
    Pixel pixel;
    int stride;

    __device__ Pixel operator*() const { return pixel; }
    __device__ void operator++() { pixel.at += stride, ++pixel.y; }
    __device__ bool operator!=(int bottom) const { return pixel.y != bottom; }
  };

  __device__ int x() const { return left + threadIdx.x; }
  __device__ Walk begin() const {
    return {{frame.index(x(), top), x(), top, x() < frame.width}, frame.stride};
  }
  __device__ int end() const { return top + rows; }
  // Where a pixel lies among the planes' pixels end to end.
  __device__ i64 raster(const i64* starts, Pixel pixel) const {
    return starts[plane] + pixel.y * frame.width + pixel.x;
  }
};

// Zeros lie to the right of each plane and under it. The tiles are numbered plane by plane, so
// that no thread is spent between the planes.
struct Planes {
  u8* pixels;
  Table<Placing> placings;
  const i64* first_tiles;
  i64 count, stride;

  __device__ Frame frame(int plane) const {
    const i64* row = placings[plane];
    const int start = row[Placing::top] * stride + row[Placing::left];
    return {start, (int)stride, (int)row[Placing::width], (int)row[Placing::height]};
  }
  __device__ WarpTile tile(i64 number) const {
    const int plane = owner(first_tiles, count, number);
    const Frame own = frame(plane);
    const int within = number - first_tiles[plane], across = (own.width - 1) / TILE_WIDTH + 1;
    const int left = within % across * TILE_WIDTH, top = within / across * TILE_HEIGHT;
    const int rows = number < first_tiles[count] ? min(own.height - top, TILE_HEIGHT) : 0;
    return rows ? WarpTile{plane, left, top, rows, own} : WarpTile{plane, 0, 0, 0, own};
  }
  __device__ WarpTile tile() const { return tile((i64)blockIdx.x * WARPS + threadIdx.y); }

  __device__ int or_zero(Frame frame, int x, int y) const {
    return frame.holds(x, y) ? pixels[frame.index(x, y)] : 0;
  }
};

// `marks` is a canvas like that of `layers`.
struct Labels {
  Planes layers;
  const int* marks;  // cuCIM's labels: 0 where there is no region
  const int* row_of_mark;

  // The pixel's row in the table of regions, or NONE.
  __device__ int row(int at) const { return row_of_mark[marks[at]]; }
  __device__ int row(Frame frame, int x, int y) const {
    return frame.holds(x, y) ? row(frame.index(x, y)) : NONE;
  }
};
