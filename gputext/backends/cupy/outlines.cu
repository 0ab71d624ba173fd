// What lies on either side of the end of a run. Light regions are read inverted.
struct End {
  bool counts = false;
  int ink = 0, paper = 0, sharp = 0;

  __device__ End(const u8* values, const u8* layers, Frame frame, Pixel pixel, int outwards) {
    const int layer = layers[pixel.at], flip = layer == DARK ? 0 : 255;
    if (!frame.holds(pixel.x + outwards, pixel.y) || layers[pixel.at + outwards] == layer) return;
    const auto value = [&](int steps) {
      return values[frame.nearest(pixel.x + steps * outwards, pixel.y)] ^ flip;
    };
    counts = true, ink = min(value(0), value(-1)), paper = max(value(1), value(2));
    sharp = abs(value(0) - value(1));
  }
};

__device__ void pool(Peers peers, i64* total, int own) {
  const int sum = peers.sum(own);
  if (peers.leads()) add_to(total, sum);
}

KERNEL sum_sides(Labels labels, const u8* values, Table<Sides> sums) {
  const Tile tile = labels.layers.tile();
  for (const Pixel pixel : tile) {
    int count = 0, steps = 0, squares = 0;
    for (int outwards = -1; outwards <= 1 && labels.layers.pixels[pixel.at]; outwards += 2) {
      const End end(values, labels.layers.pixels, tile.frame, pixel, outwards);
      const int step = max(end.paper - end.ink, 0);
      count += end.counts, steps += step, squares += step * step;
    }
    if (!__any_sync(WARP, count)) continue;
    const int row = count ? labels.row(pixel.at) : NONE;
    const Peers peers(row);
    if (row == NONE) continue;
    pool(peers, sums[row] + Sides::count, count);
    pool(peers, sums[row] + Sides::step, steps);
    pool(peers, sums[row] + Sides::step2, squares);
  }
}

// `slots` starts as zeros, and gets one more than each chosen region's row of sums.
KERNEL give_slots(i64 count, const i64* rows, int* slots) {
  const i64 slot = thread_in_grid();
  if (slot < count) slots[rows[slot]] = slot + 1;
}

// For the pixels of a row that `lanes` marks. Lane 0 lies at (left, y) from the region's corner.
__device__ void add_moments(i64* sums, unsigned lanes, i64 left, i64 y) {
  const i64 count = __popc(lanes);
  i64 xs = 0, squares = 0;
  for (; lanes; lanes &= lanes - 1) {
    const i64 x = left + __ffs(lanes) - 1;
    xs += x, squares += x * x;
  }
  add_to(sums + Outline::x, xs);
  add_to(sums + Outline::y, count * y);
  add_to(sums + Outline::xx, squares);
  add_to(sums + Outline::xy, xs * y);
  add_to(sums + Outline::yy, count * y * y);
}

KERNEL sum_outlines(
    Labels labels, const u8* values, Table<Region> regions, const int* slots, Table<Outline> sums) {
  const Tile tile = labels.layers.tile();
  for (const Pixel pixel : tile) {
    const int layer = labels.layers.pixels[pixel.at];
    const int row = layer ? labels.row(pixel.at) : NONE, slot = layer ? slots[row] - 1 : NONE;
    if (!__any_sync(WARP, slot != NONE)) continue;
    const Peers peers(slot);
    const int tops = peers.count(labels.layers.or_zero(tile.frame, pixel.x, pixel.y - 1) != layer);
    if (slot == NONE) continue;
    const End left(values, labels.layers.pixels, tile.frame, pixel, -1);
    const End right(values, labels.layers.pixels, tile.frame, pixel, 1);
    i64* own = sums[slot];
    pool(peers, own + Outline::sharp, left.sharp + right.sharp);
    pool(peers, own + Outline::ink, left.ink + right.ink);
    pool(peers, own + Outline::ink2, left.ink * left.ink + right.ink * right.ink);
    pool(peers, own + Outline::paper, left.paper + right.paper);
    pool(peers, own + Outline::paper2, left.paper * left.paper + right.paper * right.paper);
    if (!peers.leads()) continue;
    add_to(own + Outline::tops, tops);
    const i64* box = regions[row];
    add_moments(own, peers.lanes, tile.left - box[Region::x0], pixel.y - box[Region::y0]);
  }
}
