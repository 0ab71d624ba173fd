constexpr int KEPT = 1, STRAY = 2;

KERNEL measure_ink(Labels labels, Crops crops, Table<Ink> sums) {
  const WarpTile tile = labels.layers.tile();
  for (const Pixel pixel : tile) {
    const int layer = labels.layers.pixels[pixel.at];
    if (!__any_sync(WARP, layer)) continue;
    const int row = labels.row(pixel.at);
    const int above = labels.layers.or_zero(tile.frame, pixel.x, pixel.y - 1);
    const int below = labels.layers.or_zero(tile.frame, pixel.x, pixel.y + 1);
    const Peers peers(row);
    const int tops = peers.count(above != layer);
    const int under_ink = peers.count(above && above != layer);
    const int over_ink = peers.count(below && below != layer);
    if (!layer) continue;
    const Point place = crops.place(tile.plane, pixel.x, pixel.y);
    const int x0 = -peers.greatest(-place.x), x1 = peers.greatest(place.x) + 1;
    const int y0 = -peers.greatest(-place.y), y1 = peers.greatest(place.y) + 1;
    const int peak = peers.greatest(crops.depths[pixel.at]);
    const int depth = peers.sum(crops.depths[pixel.at]);
    if (!peers.leads()) continue;
    i64* own = sums[row];
    take_in<Ink>(own, x0, y0, x1, y1);
    raise_to(own + Ink::peak, peak);
    add_to(own + Ink::depth, depth);
    add_to(own + Ink::tops, tops);
    add_to(own + Ink::under_ink, under_ink);
    add_to(own + Ink::over_ink, over_ink);
  }
}

__device__ int kind_of(const Labels& labels, const bool* kept, Pixel pixel) {
  if (!labels.layers.pixels[pixel.at]) return 0;
  return kept[labels.row(pixel.at)] ? KEPT : STRAY;
}

__device__ i64 raster_index(const Crops& crops, const i64* starts, int crop, Pixel pixel) {
  const Point place = crops.place(crop, pixel.x, pixel.y);
  const i64 start = starts[crops.table[crop][Crop::image]];
  return start + (i64)place.y * crops.image(crop).width + place.x;
}

// Where crops overlap, all write the same value.
KERNEL paint_mask(Labels labels, Crops crops, const bool* kept, const i64* starts, bool* mask) {
  const WarpTile tile = labels.layers.tile();
  for (const Pixel pixel : tile)
    if (kind_of(labels, kept, pixel) == KEPT)
      mask[raster_index(crops, starts, tile.plane, pixel)] = true;
}

// Crops overlap, and there is no atomic minimum of bytes: this one swaps the word around it.
__device__ void darken(u8* raster, i64 at, unsigned tone) {
  unsigned* word = (unsigned*)raster + at / 4;
  const int shift = at % 4 * 8;
  for (unsigned seen = *(volatile unsigned*)word; ((seen >> shift) & 255) > tone;) {
    const unsigned found = atomicCAS(word, seen, (seen & ~(255u << shift)) | (tone << shift));
    if (found == seen) return;
    seen = found;
  }
}

// In each crop's first row, `columns` gets the columns that have kept pixels.
KERNEL sort_ink(Labels labels, const bool* kept, u8* kinds, Bits columns) {
  const WarpTile tile = labels.layers.tile();
  int met = 0;
  for (const Pixel pixel : tile) met |= kinds[pixel.at] = kind_of(labels, kept, pixel);
  const unsigned word = __ballot_sync(WARP, met & KEPT);
  if (word && threadIdx.x == 0)
    atomicOr(columns.words + (tile.frame.index(tile.left, 0) >> 5), word);
}

// Whether a column is set, or lies in a gap of under `bridge` between such.
__device__ bool in_line(Bits columns, Frame frame, int x, int bridge) {
  const int at = frame.index(x, 0), room = frame.width - x;
  if (columns[at] || bridge < 2) return columns[at];
  const int left = columns.before(at, false, min(bridge, x));
  const int right = columns.from(at, false, min(bridge, room));
  return left < x && right < room && left + right < bridge;
}

KERNEL paint_ink(Planes kinds, Crops crops, Bits columns, const i64* starts, u8* ink) {
  const WarpTile tile = kinds.tile();
  if (!tile.rows || tile.x() >= tile.frame.width) return;
  const i64* crop = crops.table[tile.plane];
  const bool bridged = in_line(columns, tile.frame, tile.x(), crop[Crop::bridge]);
  for (const Pixel pixel : tile) {
    const int shade = crops.shades.pixels[pixel.at];
    if (!shade || kinds.pixels[pixel.at] == STRAY) continue;
    int near = 0;
    for (int k = 0; k < 9; ++k)
      near |= kinds.or_zero(tile.frame, pixel.x + k % 3 - 1, pixel.y + k / 3 - 1);
    const bool faint = shade >= crop[Crop::faint] && crops.in_body(tile.plane, pixel.y);
    if (!(near & KEPT) && !(faint && bridged && !near)) continue;
    const int tone = 255 - min((shade * (int)crop[Crop::gain]) >> 4, 255);
    darken(ink, raster_index(crops, starts, tile.plane, pixel), tone);
  }
}
