// A block a plane. A thread keeps counting for as long as it meets the same region.
KERNEL count_border(Labels labels, i64* out) {
  const Frame frame = labels.layers.frame(blockIdx.x);
  int row = NONE, count = 0;
  const auto meet = [&](int met) {
    if (met != row) {
      if (row != NONE) add_to(out + row, count);
      row = met, count = 0;
    }
    ++count;
  };
  for (int x = thread_in_block(); x < frame.width; x += THREADS) {
    meet(labels.row(frame, x, 0));
    if (frame.height > 1) meet(labels.row(frame, x, frame.height - 1));
  }
  for (int y = 1 + thread_in_block(); y < frame.height - 1; y += THREADS) {
    meet(labels.row(frame, 0, y));
    if (frame.width > 1) meet(labels.row(frame, frame.width - 1, y));
  }
  meet(NONE);
}

KERNEL unite_touching(Labels labels, const bool* chosen, Sets sets) {
  const WarpTile tile = labels.layers.tile();
  for (const Pixel pixel : tile) {
    const int own = labels.row(pixel.at);
    if (own == NONE || !chosen[own]) continue;
    int last = own;
    for (int k = 0; k < 4; ++k) {  // the three pixels above, and the one to the left
      const int other = labels.row(tile.frame, pixel.x + k % 3 - 1, pixel.y - (k < 3));
      if (other == NONE || other == own || other == last || !chosen[other]) continue;
      sets.unite(own, last = other);
    }
  }
}

// A block a window. All its threads stop soon after one has found something.
KERNEL search_windows(
    Labels labels, const bool* chosen, Table<Window> windows, volatile bool* out) {
  const i64* window = windows[blockIdx.x];
  const Frame frame = labels.layers.frame(window[Window::plane]);
  const int x0 = max(window[Window::x0], 0LL), x1 = min(window[Window::x1], (i64)frame.width);
  const int y0 = max(window[Window::y0], 0LL), y1 = min(window[Window::y1], (i64)frame.height);
  for (int y = y0 + threadIdx.y; y < y1 && !out[blockIdx.x]; y += WARPS)
    for (int x = x0 + threadIdx.x; x < x1; x += TILE_WIDTH) {
      const int row = labels.row(frame.index(x, y));
      if (row != NONE && row != window[Window::region] && chosen[row]) out[blockIdx.x] = true;
    }
}
