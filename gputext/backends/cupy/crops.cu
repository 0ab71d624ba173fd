__device__ int cover_at(const i64* crop, const signed char* ink_logits, i64 x, i64 y) {
  const i64 rows = crop[Crop::scaled_rows];
  if (x < 0 || y < 0 || x >= TILE * crop[Crop::scaled_columns] || y >= TILE * rows) return -MOST_ACTIVE;
  const i64 tile = crop[Crop::scaled_first] + x / TILE * rows + y / TILE;
  const int cell = y % TILE / CELL * TILE_CELLS + x % TILE / CELL;
  return ink_logits[tile * TILE * TILE + cell * CELL * CELL + y % CELL * CELL + x % CELL];
}

__device__ int drawn(const i64* crop, const signed char* ink_logits, Pixel pixel) {
  const i64 x = (crop[Crop::scaled_x] + pixel.x * crop[Crop::scaled_step]) >> 8;
  const i64 y = (crop[Crop::scaled_y] + pixel.y * crop[Crop::scaled_step]) >> 8;
  const auto row = [&](i64 top) {
    const int left = cover_at(crop, ink_logits, x >> 8, top);
    return left * 256 + (cover_at(crop, ink_logits, (x >> 8) + 1, top) - left) * (int)(x & 255);
  };
  const int upper = row(y >> 8), cover = upper + ((row((y >> 8) + 1) - upper) * (int)(y & 255) >> 8);
  return clamp((cover * -DARKENING >> 8) + 128, 0, 255);
}

// The values go where their depths will be.
KERNEL sample_crops(Crops crops, const signed char* ink_logits) {
  const WarpTile tile = crops.shades.tile();
  const i64* crop = crops.table[tile.plane];
  const Image image = crops.image(tile.plane);
  const int red = crop[Crop::red], green = crop[Crop::green], blue = crop[Crop::blue];
  const int offset = crop[Crop::offset], apart = image.channels == 3;
  for (const Pixel pixel : tile) {
    if (!pixel.inside) return;
    if (crop[Crop::scaled_columns]) {
      crops.depths[pixel.at] = drawn(crop, ink_logits, pixel);
      continue;
    }
    const Point place = crops.place(tile.plane, pixel.x, pixel.y);
    const u8* colour = image.nearest(place.x, place.y);
    const int value = red * colour[0] + green * colour[apart] + blue * colour[2 * apart] + offset;
    crops.depths[pixel.at] = image.holds(place.x, place.y) ? clamp(value >> 8, 0, 255) : crop[Crop::paper];
  }
}

// `radius` is a column of the crops' table.
KERNEL filter_rows(Crops crops, i64 radius, i64 flip, const u8* source, u8* out) {
  const WarpTile tile = crops.shades.tile();
  slide_along(tile, source, crops.table[tile.plane][radius], flip, out);
}

KERNEL filter_columns(Crops crops, i64 radius, i64 flip, const u8* source, u8* out) {
  const WarpTile tile = crops.shades.tile();
  slide_down(tile, source, crops.table[tile.plane][radius], flip,
             [&](Pixel pixel, int extreme) { out[pixel.at] = extreme; });
}

// The last pass of the closing gives the paper.
KERNEL subtract_from_paper(Crops crops, const u8* source) {
  const WarpTile tile = crops.shades.tile();
  const Image image = crops.image(tile.plane);
  const int radius = crops.table[tile.plane][Crop::paper_radius];
  slide_down(tile, source, radius, LEAST, [&](Pixel pixel, int paper) {
    if (!pixel.inside) return;
    const Point place = crops.place(tile.plane, pixel.x, pixel.y);
    u8& value = crops.depths[pixel.at];
    if (!radius) paper = crops.table[tile.plane][Crop::paper];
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

// A block a crop. Each column's ink goes into the crop's first row of `inks`.
KERNEL measure_columns(Crops crops, u8* spare, u8* inks, i64* contrasts) {
  __shared__ i64 total;
  const i64* crop = crops.table[blockIdx.x];
  const Frame frame = crops.shades.frame(blockIdx.x);
  spare += frame.start, inks += frame.start;
  if (thread_in_block() == 0) total = 0;
  for (int x = thread_in_block(); x < frame.width; x += THREADS) {
    int peak = 0;
    for (int y = crop[Crop::body_top]; y < crop[Crop::body_bottom]; ++y)
      peak = max(peak, (int)crops.depths[frame.index(x, y)]);
    inks[x] = peak;
  }
  filter_row(inks, frame.width, crop[Crop::letter_radius], GREATEST, spare);
  filter_row(spare, frame.width, crop[Crop::letter_radius], LEAST, inks);
  __syncthreads();
  i64 own = 0;
  for (int x = crop[Crop::start] + thread_in_block(); x < crop[Crop::end]; x += THREADS)
    own += inks[x];
  add_to(&total, own);
  __syncthreads();
  if (thread_in_block() == 0)
    contrasts[blockIdx.x] = total / (crop[Crop::end] - crop[Crop::start]);
}

// `deepest` has the greatest depths along the rows.
KERNEL shade_crops(
    Crops crops, const u8* deepest, const u8* inks, const i64* contrasts, Bits inked) {
  const WarpTile tile = crops.shades.tile();
  const i64* crop = crops.table[tile.plane];
  const int near_ink = (inks[tile.frame.index(tile.x(), 0)] * crop[Crop::near_share]) >> 8;
  const int least_ink = (contrasts[tile.plane] * crop[Crop::least_share]) >> 8;
  const int least = max(max(near_ink, least_ink), 1), threshold = crop[Crop::threshold];
  slide_down(tile, deepest, crop[Crop::ink_radius], GREATEST, [&](Pixel pixel, int darkest) {
    const int shade = pixel.inside ? 255 * crops.depths[pixel.at] / max(darkest, least) : 0;
    crops.shades.pixels[pixel.at] = shade;
    inked.store(pixel.at, shade >= threshold);
  });
}

// Each lane of a crop's top tiles walks down its whole column, which no other thread touches.
KERNEL cut_ink(Crops crops, Bits inked, u8* layers) {
  const WarpTile tile = crops.shades.tile();
  const Frame frame = tile.frame;
  if (!tile.rows || tile.top || tile.x() >= frame.width) return;
  const int x = tile.x(), length = crops.table[tile.plane][Crop::rule_length];
  const auto fill = [&](int y0, int y1, bool ruled) {
    for (int y = y0; y < y1; ++y)
      layers[frame.index(x, y)] = ruled ? RULED : crops.in_body(tile.plane, y) ? BODY : MARGIN;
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
