constexpr int KEPT = 1, STRAY = 2;

// The row of the pixel's part if the pixel is to be painted, or else -1.
__device__ int painted_row(const Labels& labels, const Strips& strips, Column fate, Pixel pixel) {
  if (!labels.layers.pixels[pixel.at]) return -1;
  const int row = labels.row(pixel.at);
  return fate[row] + strips.in_band(pixel) >= WHOLE ? row : -1;
}

__device__ i64 raster_index(const Strips& strips, Column starts, Pixel pixel) {
  const int2 place = strips.place(pixel.plane, pixel.x, pixel.y);
  const i64 width = strips.sources[strips.plane[pixel.plane]].width;
  return starts[strips.image[pixel.plane]] + place.y * width + place.x;
}

// Strips overlap, and there is no atomic minimum of bytes: this one swaps the word around it.
__device__ void darken(u8* raster, i64 at, unsigned tone) {
  unsigned* word = (unsigned*)raster + at / 4;
  const int shift = at % 4 * 8;
  for (unsigned seen = *(volatile unsigned*)word; (seen >> shift & 255) > tone;) {
    const unsigned found = atomicCAS(word, seen, (seen & ~(255u << shift)) | tone << shift);
    if (found == seen) return;
    seen = found;
  }
}

// Where strips overlap, all write the same value.
KERNEL paint_parts(Labels labels, Strips strips, Column fate, Column starts, bool* mask, Extents parts) {
  const Pixel pixel = labels.layers.pixel();
  const int row = painted_row(labels, strips, fate, pixel);
  if (!__any_sync(WARP, row >= 0)) return;
  const Peers peers(row);
  if (row < 0) return;
  mask[raster_index(strips, starts, pixel)] = true;
  if (!peers.leads()) return;
  const int2 a = strips.place(pixel.plane, pixel.x, pixel.y);
  const int2 b = strips.place(pixel.plane, pixel.x + peers.span() - 1, pixel.y);
  parts.take_in(row, min(a.x, b.x), min(a.y, b.y), max(a.x, b.x) + 1, max(a.y, b.y) + 1, 0);
}

// In each strip's first row, `columns` gets the columns that have painted pixels.
KERNEL sort_ink(Labels labels, Strips strips, Column fate, u8* kinds, Bits columns) {
  const Pixel pixel = labels.layers.pixel();
  const bool kept = painted_row(labels, strips, fate, pixel) >= 0;
  kinds[pixel.at] = kept ? KEPT : labels.layers.pixels[pixel.at] ? STRAY : 0;
  const unsigned word = __ballot_sync(WARP, kept);
  if (word && threadIdx.x == 0)
    atomicOr(columns.words + (labels.layers.index(pixel.frame, pixel.x, 0) >> 5), word);
}

struct Styles {
  Column faint, faint0, faint1, bridge, gain;
};

// Whether the pixel's column is set, or lies in a gap of under `bridge` between such.
__device__ bool in_line(Bits columns, Planes planes, Pixel pixel, int bridge) {
  const int at = planes.index(pixel.frame, pixel.x, 0), room = pixel.frame.width - pixel.x;
  if (columns[at] || bridge < 2) return columns[at];
  const int left = columns.before(at, false, min(bridge, pixel.x));
  const int right = columns.from(at, false, min(bridge, room));
  return left < pixel.x && right < room && left + right < bridge;
}

KERNEL paint_ink(
    Planes kinds, Strips strips, Styles styles, Bits columns, Column starts, u8* ink) {
  const Pixel pixel = kinds.pixel();
  const int strip = pixel.plane, shade = strips.shade.pixels[pixel.at];
  if (!shade || kinds.pixels[pixel.at] == STRAY) return;
  int near = 0;
  for (int k = 0; k < 9; ++k)
    near |= kinds.or_zero(pixel.frame, pixel.x + k % 3 - 1, pixel.y + k / 3 - 1);
  const bool alone = !near && shade >= styles.faint[strip] && styles.faint0[strip] <= pixel.y &&
                     pixel.y < styles.faint1[strip] &&
                     in_line(columns, kinds, pixel, styles.bridge[strip]);
  const int tone = 255 - min(shade * int(styles.gain[strip]) >> 4, 255);
  if (near & KEPT || alone) darken(ink, raster_index(strips, starts, pixel), tone);
}
