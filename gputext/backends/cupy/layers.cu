constexpr int REACH = 2;

struct Range {
  int low = 255, high = 0;

  __device__ void take_in(Range other) { low = min(low, other.low), high = max(high, other.high); }
};

// The ranges of the windows around a lane's pixels, which share most of their rows.
__device__ void find_ranges(
    const u8* pixels, Frame frame, Tile tile, Range (&ranges)[TILE_HEIGHT]) {
#pragma unroll
  for (int row = -REACH; row < TILE_HEIGHT + REACH; ++row) {
    Range level;
#pragma unroll
    for (int dx = -REACH; dx <= REACH; ++dx) {
      const int value = pixels[frame.nearest(tile.x() + dx, tile.top + row)];
      level.take_in({value, value});
    }
#pragma unroll
    for (int k = 0; k < TILE_HEIGHT; ++k)
      if (k - REACH <= row && row <= k + REACH) ranges[k].take_in(level);
  }
}

// A tile of a grey plane cuts its colour planes too. The layers go out as bits, which start as 0.
KERNEL cut_layers(
    Planes greys, Table<Plane> plan, i64 floor, i64 colour_floor, Bits dark, Bits light) {
  const Tile tile = greys.tile();
  if (!tile.rows) return;
  const bool coloured = tile.plane + 1 < greys.count && plan[tile.plane + 1][Plane::channel];
  int grey_spans[TILE_HEIGHT];
  for (int channel = 0; channel < (coloured ? 3 : 1); ++channel) {
    const Frame frame = greys.frame(tile.plane + channel);
    Range ranges[TILE_HEIGHT];
    find_ranges(greys.pixels, frame, tile, ranges);
#pragma unroll
    for (int k = 0; k < TILE_HEIGHT; ++k) {
      if (k >= tile.rows) break;
      const int span = ranges[k].high - ranges[k].low, at = frame.index(tile.x(), tile.top + k);
      if (!channel) grey_spans[k] = span;
      const int limit = channel ? max(grey_spans[k] >> 1, (int)colour_floor) : (int)floor;
      const bool cut = tile.x() < frame.width && span >= limit;
      if (!__any_sync(WARP, cut)) continue;
      const bool above = 2 * greys.pixels[at] > ranges[k].low + ranges[k].high;
      dark.store(at, cut && !above);
      light.store(at, cut && above);
    }
  }
}

__device__ bool in_upright_stretch(Bits bits, Pixel pixel, int stride, int length) {
  int above = 0, below = 1;
  while (above < min(length, pixel.y) && bits[pixel.at - (above + 1) * stride]) ++above;
  while (above + below < length && bits[pixel.at + below * stride]) ++below;
  return above + below >= length;
}

// It reads only the bits, so no thread sees what another has erased.
KERNEL erase_rules(Planes layers, i64 length, Bits dark, Bits light) {
  for (const Pixel pixel : layers.tile()) {
    const int layer = dark[pixel.at] ? DARK : light[pixel.at] ? LIGHT : 0;
    const Bits own = layer == DARK ? dark : light;
    if (!layer || own.in_stretch(pixel, length)) continue;
    if (!in_upright_stretch(own, pixel, layers.stride, length)) layers.pixels[pixel.at] = layer;
  }
}
