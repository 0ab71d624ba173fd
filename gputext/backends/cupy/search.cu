struct Window {
  i64 group, x0, y0, x1, y1;
};

// Without room for pairs, this writes each window's count to `tally`. With room, it reads there
// where each window's pairs end.
KERNEL search_points(
    i64 count, const Window* windows, i64 points, const i64* key, const i64* y, const i64* order,
    const i64* width, const i64* bands, i64 band_height, i64* tally, i64* window_of, i64* point_of) {
  const i64 index = thread_in_grid();
  if (index >= count) return;
  const Window window = windows[index];
  const i64 x0 = max(window.x0, 0LL), x1 = min(window.x1, *width);
  const i64 y0 = max(window.y0, 0LL), y1 = min(window.y1, *bands * band_height);
  i64 found = 0;
  if (window.group >= 0 && x0 < x1 && y0 < y1)
    for (i64 band = y0 / band_height; band * band_height < y1; ++band) {
      const i64 origin = (window.group * *bands + band) * *width;
      i64 at = 0;
      for (i64 beyond = points; at < beyond;) {
        const i64 middle = (at + beyond) / 2;
        if (key[middle] < origin + x0) at = middle + 1;
        else beyond = middle;
      }
      for (; at < points && key[at] < origin + x1; ++at) {
        if (y[at] < y0 || y[at] >= y1) continue;
        ++found;
        if (window_of) {
          window_of[tally[index] - found] = index;
          point_of[tally[index] - found] = order[at];
        }
      }
    }
  if (!window_of) tally[index] = found;
}
