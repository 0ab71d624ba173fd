// Extremes over sliding windows. A thread takes a run of places, whose windows share their middle.

constexpr int RUN = TILE_HEIGHT;
constexpr int GREATEST = 0, LEAST = 255;  // the least value is the greatest of the inverted ones

// A row or a column of a plane.
struct Line {
  const u8* values;
  int step, length;
};

// Fill `out` for the places from `first` on. Windows end where the line does.
__device__ void slide(Line line, int first, int radius, int flip, int (&out)[RUN]) {
  const auto read = [&](int place) {
    return (unsigned)place < (unsigned)line.length ? line.values[place * line.step] ^ flip : 0;
  };
  const auto greatest = [&](int low, int high) {
    int most = 0;
#pragma unroll 1  // or this file takes seconds to compile
    for (int place = max(low, 0); place <= min(high, line.length - 1); ++place)
      most = max(most, line.values[place * line.step] ^ flip);
    return most;
  };
  if (2 * radius < RUN) {
#pragma unroll
    for (int k = 0; k < RUN; ++k) out[k] = greatest(first + k - radius, first + k + radius) ^ flip;
    return;
  }
  out[RUN - 1] = greatest(first + RUN - 1 - radius, first + radius);
#pragma unroll
  for (int k = RUN - 2; k >= 0; --k) out[k] = max(out[k + 1], read(first + k - radius));
  int ahead = 0;
#pragma unroll
  for (int k = 0; k < RUN; ++k) {
    ahead = max(ahead, read(first + k + radius));
    out[k] = max(out[k], ahead) ^ flip;
  }
}

// Call `use(pixel, extreme)` down this lane's column, with the whole warp in step.
template <class Use>
__device__ void slide_down(WarpTile tile, const u8* canvas, int radius, int flip, Use use) {
  const Frame frame = tile.frame;
  const bool inside = tile.x() < frame.width;
  int out[RUN];
  slide({canvas + frame.index(tile.x(), 0), frame.stride, inside ? frame.height : 0}, tile.top,
        radius, flip, out);
#pragma unroll
  for (int k = 0; k < RUN; ++k) {
    const int y = tile.top + k;
    if (k < tile.rows) use(Pixel{frame.index(tile.x(), y), tile.x(), y, inside}, out[k]);
  }
}

// The same along the tile's rows, each of which a few lanes share. A lane stores its run at once,
// with zeros past the plane's edge.
__device__ void slide_along(WarpTile tile, const u8* canvas, int radius, int flip, u8* target) {
  static_assert(RUN == sizeof(int4));
  constexpr int LANES = TILE_WIDTH / RUN;
  const Frame frame = tile.frame;
  const int first = tile.left + threadIdx.x % LANES * RUN, y = tile.top + threadIdx.x / LANES;
  if (y >= tile.end() || first >= frame.width) return;
  int out[RUN], words[4] = {};
  slide({canvas + frame.index(0, y), 1, frame.width}, first, radius, flip, out);
#pragma unroll
  for (int k = 0; k < RUN; ++k)
    if (first + k < frame.width) words[k / 4] |= (unsigned)out[k] << k % 4 * 8;
  *(int4*)(target + frame.index(first, y)) = {words[0], words[1], words[2], words[3]};
}
