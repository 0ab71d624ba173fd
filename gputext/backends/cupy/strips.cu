__device__ int cover_at(const i64* strip, const signed char* covers, i64 x, i64 y) {
  const i64 rows = strip[Strip::ribbon_rows];
  if (x < 0 || y < 0 || x >= TILE * strip[Strip::ribbon_columns] || y >= TILE * rows) return -MOST_ACTIVE;
  const i64 tile = strip[Strip::ribbon_first] + x / TILE * rows + y / TILE;
  const int cell = y % TILE / CELL * TILE_CELLS + x % TILE / CELL;
  return covers[tile * TILE * TILE + cell * CELL * CELL + y % CELL * CELL + x % CELL];
}

__device__ int drawn(const i64* strip, const signed char* covers, Pixel pixel) {
  const i64 x = (strip[Strip::ribbon_x] + pixel.x * strip[Strip::ribbon_step]) >> 8;
  const i64 y = (strip[Strip::ribbon_y] + pixel.y * strip[Strip::ribbon_step]) >> 8;
  const auto row = [&](i64 top) {
    const int left = cover_at(strip, covers, x >> 8, top);
    return left * 256 + (cover_at(strip, covers, (x >> 8) + 1, top) - left) * (int)(x & 255);
  };
  const int upper = row(y >> 8), cover = upper + ((row((y >> 8) + 1) - upper) * (int)(y & 255) >> 8);
  return clamp((cover * -DARKENING >> 8) + 128, 0, 255);
}

// The values go where their depths will be.
KERNEL sample_strips(Strips strips, const signed char* covers) {
  const WarpTile tile = strips.shades.tile();
  const i64* strip = strips.table[tile.plane];
  const Image image = strips.image(tile.plane);
  const int red = strip[Strip::red], green = strip[Strip::green], blue = strip[Strip::blue];
  const int offset = strip[Strip::offset], apart = image.channels == 3;
  for (const Pixel pixel : tile) {
    if (!pixel.inside) return;
    if (strip[Strip::ribbon_columns]) {
      strips.depths[pixel.at] = drawn(strip, covers, pixel);
      continue;
    }
    const Place place = strips.place(tile.plane, pixel.x, pixel.y);
    const u8* colour = image.nearest(place.x, place.y);
    const int value = red * colour[0] + green * colour[apart] + blue * colour[2 * apart] + offset;
    strips.depths[pixel.at] = image.holds(place.x, place.y) ? clamp(value >> 8, 0, 255) : strip[Strip::paper];
  }
}

// `radius` is a column of the strips' table.
KERNEL filter_rows(Strips strips, i64 radius, i64 flip, const u8* source, u8* out) {
  const WarpTile tile = strips.shades.tile();
  slide_along(tile, source, strips.table[tile.plane][radius], flip,
              [&](Pixel pixel, int extreme) { out[pixel.at] = extreme; });
}

KERNEL filter_columns(Strips strips, i64 radius, i64 flip, const u8* source, u8* out) {
  const WarpTile tile = strips.shades.tile();
  slide_down(tile, source, strips.table[tile.plane][radius], flip,
             [&](Pixel pixel, int extreme) { out[pixel.at] = extreme; });
}

// The last pass of the closing gives the paper.
KERNEL subtract_from_paper(Strips strips, const u8* source) {
  const WarpTile tile = strips.shades.tile();
  const Image image = strips.image(tile.plane);
  const int radius = strips.table[tile.plane][Strip::paper_radius];
  slide_down(tile, source, radius, LEAST, [&](Pixel pixel, int paper) {
    if (!pixel.inside) return;
    const Place place = strips.place(tile.plane, pixel.x, pixel.y);
    u8& value = strips.depths[pixel.at];
    if (!radius) paper = strips.table[tile.plane][Strip::paper];
    value = image.holds(place.x, place.y) ? max(paper - value, 0) : 0;
  });
}

// The whole block must call this together.
__device__ void filter_row(const u8* source, int width, int radius, int flip, u8* target) {
  __syncthreads();
  for (int first = thread_in_block() * RUN; first < width; first += THREADS * RUN) {
    int out[RUN];
    slide({source, 1, width}, first, radius, flip, out);
#pragma unroll
    for (int k = 0; k < RUN; ++k)
      if (first + k < width) target[first + k] = out[k];
  }
}

// A block a strip. Each column's ink goes into the strip's first row of `inks`.
KERNEL weigh_columns(Strips strips, u8* spare, u8* inks, i64* contrasts) {
  __shared__ i64 total;
  const i64* strip = strips.table[blockIdx.x];
  const Frame frame = strips.shades.frame(blockIdx.x);
  spare += frame.start, inks += frame.start;
  if (thread_in_block() == 0) total = 0;
  for (int x = thread_in_block(); x < frame.width; x += THREADS) {
    int peak = 0;
    for (int y = strip[Strip::core0]; y < strip[Strip::core1]; ++y)
      peak = max(peak, (int)strips.depths[frame.index(x, y)]);
    inks[x] = peak;
  }
  filter_row(inks, frame.width, strip[Strip::letter_radius], GREATEST, spare);
  filter_row(spare, frame.width, strip[Strip::letter_radius], LEAST, inks);
  __syncthreads();
  i64 own = 0;
  for (int x = strip[Strip::start] + thread_in_block(); x < strip[Strip::end]; x += THREADS)
    own += inks[x];
  add_to(&total, own);
  __syncthreads();
  if (thread_in_block() == 0)
    contrasts[blockIdx.x] = total / (strip[Strip::end] - strip[Strip::start]);
}

// `deepest` has the greatest depths along the rows.
KERNEL shade_strips(
    Strips strips, const u8* deepest, const u8* inks, const i64* contrasts, Bits inked) {
  const WarpTile tile = strips.shades.tile();
  const i64* strip = strips.table[tile.plane];
  const int near_ink = (inks[tile.frame.index(tile.x(), 0)] * strip[Strip::near_share]) >> 8;
  const int least_ink = (contrasts[tile.plane] * strip[Strip::least_share]) >> 8;
  const int least = max(max(near_ink, least_ink), 1), threshold = strip[Strip::threshold];
  slide_down(tile, deepest, strip[Strip::ink_radius], GREATEST, [&](Pixel pixel, int darkest) {
    const int shade = pixel.inside ? 255 * strips.depths[pixel.at] / max(darkest, least) : 0;
    strips.shades.pixels[pixel.at] = shade;
    inked.store(pixel.at, shade >= threshold);
  });
}

// Each lane of a strip's top tiles walks down its whole column, which no other thread touches.
KERNEL cut_ink(Strips strips, Bits inked, u8* layers) {
  const WarpTile tile = strips.shades.tile();
  const Frame frame = tile.frame;
  if (!tile.rows || tile.top || tile.x() >= frame.width) return;
  const int x = tile.x(), length = strips.table[tile.plane][Strip::rule_length];
  const auto fill = [&](int y0, int y1, bool ruled) {
    for (int y = y0; y < y1; ++y)
      layers[frame.index(x, y)] = ruled ? RULED : strips.in_core(tile.plane, y) ? CORE : MARGIN;
  };
  int solid = 0;
  while (inked[frame.index(x, solid)]) ++solid;  // a row of zeros lies under each plane
  if (solid == frame.height) return fill(0, frame.height, true);
  bool ink_above = false;
  for (int y = 0, first = 0; y <= frame.height; ++y) {
    const Pixel pixel{frame.index(x, y), x, y, true};
    const bool ink = inked[pixel.at];
    if (ink && inked.in_stretch(pixel, length)) continue;
    fill(first, y, !(ink_above && ink));
    if (ink) fill(y, y + 1, false);
    first = y + 1, ink_above = ink;
  }
}
