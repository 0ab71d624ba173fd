// Whether each pixel of the canvas is in the same region as those above and below it.
KERNEL mark_uniform_columns(Planes layers, const int* marks, bool* uniform) {
  const Pixel pixel = layers.pixel();
  const int at = pixel.at, mark = marks[at];
  uniform[at] =
      mark && pixel.y && marks[at - layers.stride] == mark && marks[at + layers.stride] == mark;
}

// The columns of `sums` are the plane, any one pixel, the eroded area and the number of runs.
KERNEL measure_regions(Planes layers, const int* marks, bool* eroded, Extents extents, i64* sums) {
  const Pixel pixel = layers.pixel();
  const int mark = marks[pixel.at];
  const i64 row = mark - 1, count = extents.count;
  const bool starts = mark && (!pixel.x || marks[pixel.at - 1] != mark);
  const bool survives = eroded[pixel.at] && !starts && marks[pixel.at + 1] == mark;
  if (eroded[pixel.at] && !survives) eroded[pixel.at] = false;

  // Most of a huge region is whole tiles, which say nothing new about its box.
  if (__syncthreads_and(survives)) {
    if (thread_in_block() == 0) {
      add_to(extents.columns + 4 * count + row, THREADS);
      add_to(sums + 2 * count + row, THREADS);
    }
    return;
  }
  if (!__any_sync(WARP, mark)) return;
  const Peers peers(mark);
  const int survivors = peers.count(survives);
  const int runs = peers.count(starts);
  if (!mark || !peers.leads()) return;
  if (pixel.y < *(volatile i64*)(extents.columns + count + row)) {  // true for at least one warp
    sums[row] = pixel.plane;
    sums[count + row] = pixel.at;
  }
  extents.take_in(row, pixel.x, pixel.y, pixel.x + peers.span(), pixel.y + 1, peers.size());
  add_to(sums + 2 * count + row, survivors);
  add_to(sums + 3 * count + row, runs);
}

KERNEL map_regions(Labels labels, const i64* starts, int* flat) {
  const Pixel pixel = labels.layers.pixel();
  if (pixel.inside) flat[starts[pixel.plane] + pixel.raster()] = labels.row(pixel.at);
}
