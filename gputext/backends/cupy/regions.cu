// Whether each pixel is in the same region as those above and below it. It starts as false.
KERNEL mark_uniform_columns(Planes layers, const int* marks, bool* uniform) {
  const WarpTile tile = layers.tile();
  const int stride = tile.frame.stride, first = tile.frame.index(tile.x(), tile.top);
  int above = tile.top ? marks[first - stride] : 0, mark = marks[first];
  for (const Pixel pixel : tile) {
    const int below = marks[pixel.at + stride];
    if (mark && mark == above && mark == below) uniform[pixel.at] = true;
    above = mark, mark = below;
  }
}

// Most of a huge region is whole tiles, which say nothing new about its box.
__device__ bool is_within_one_region(WarpTile tile, const int* marks, const bool* eroded, int mark) {
  bool within = true;
  for (const Pixel pixel : tile)
    within &= eroded[pixel.at] && marks[pixel.at - 1] == mark && marks[pixel.at + 1] == mark;
  return __all_sync(WARP, within);
}

// The rows are in cuCIM's order. The canvas has `wide` pixels if it is of int32.
// `eroded` may be null.
KERNEL measure_regions(
    Planes layers, i64 wide, const int* marks, const bool* eroded, Table<Region> regions) {
  const WarpTile tile = layers.tile();
  if (!tile.rows) return;
  const int first_mark = marks[tile.frame.index(tile.x(), tile.top)];
  if (eroded && is_within_one_region(tile, marks, eroded, first_mark)) {
    if (threadIdx.x) return;
    add_to(regions[first_mark - 1] + Region::area, TILE_WIDTH * tile.rows);
    add_to(regions[first_mark - 1] + Region::eroded, TILE_WIDTH * tile.rows);
    return;
  }
  for (const Pixel pixel : tile) {
    const int mark = marks[pixel.at];
    if (!__any_sync(WARP, mark)) continue;
    const bool starts = mark && (!pixel.x || marks[pixel.at - 1] != mark);
    const Peers peers(mark);
    const int survivors = peers.count(eroded && eroded[pixel.at] && !starts && marks[pixel.at + 1] == mark);
    const int runs = peers.count(starts);
    if (!mark || !peers.leads()) continue;
    i64* region = regions[mark - 1];
    if (pixel.y < *(volatile i64*)(region + Region::y0)) {  // true for at least one warp
      region[Region::plane] = tile.plane;
      region[Region::layer] =
          wide ? ((const int*)layers.pixels)[pixel.at] : layers.pixels[pixel.at];
    }
    take_in<Region>(region, pixel.x, pixel.y, pixel.x + peers.span(), pixel.y + 1);
    add_to(region + Region::area, peers.size());
    add_to(region + Region::eroded, survivors);
    add_to(region + Region::runs, runs);
  }
}

// `count` is one more than the regions, for mark 0.
KERNEL renumber_regions(
    i64 count, const i64* order, Table<Region> measured, Table<Region> regions, int* row_of_mark) {
  const i64 row = thread_in_grid() - 1;
  if (row < 0) row_of_mark[0] = NONE;
  if (row < 0 || row >= count - 1) return;
  row_of_mark[order[row] + 1] = row;
  for (int column = 0; column < Region::COLUMNS; ++column)
    regions[row][column] = measured[order[row]][column];
}

KERNEL number_pixels(Labels labels, int* rows) {
  for (const Pixel pixel : labels.layers.tile()) rows[pixel.at] = labels.row(pixel.at);
}

KERNEL map_regions(Labels labels, const i64* starts, int* flat) {
  const WarpTile tile = labels.layers.tile();
  for (const Pixel pixel : tile)
    if (pixel.inside) flat[tile.raster(starts, pixel)] = labels.row(pixel.at);
}
