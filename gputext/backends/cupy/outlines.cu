enum { EDGES, SIDES, RIM, STEP, STEP2, SHARP, INSIDE, INSIDE2, OUTSIDE, OUTSIDE2, INK };
constexpr int PAPER = INK + 3, TINT2 = PAPER + 3, SUMS = TINT2 + 1;
constexpr int MARGIN_SAMPLES = 12;

// The line of pixels through a region's pixel that leads out of it by (dx, dy).
struct Crossing {
  const Planes& planes;
  const Pixel& pixel;
  int dx, dy;

  __device__ bool leaves_plane() const { return !pixel.frame.holds(pixel.x + dx, pixel.y + dy); }
  __device__ bool leaves(const Planes& layers) const {
    return layers.pixels[pixel.at + dy * (int)layers.stride + dx] != layers.pixels[pixel.at];
  }
  __device__ int read(Frame frame, int steps) const {
    return planes.nearest(frame, pixel.x + steps * dx, pixel.y + steps * dy);
  }
};

// Add each lane's numbers to its row of `sums`, which has `count` rows. Row -1 takes no part.
template <int COLUMNS>
__device__ void pool(int row, const int (&own)[COLUMNS], i64* sums, i64 count) {
  const Peers peers(row);
  if (row < 0) return;
#pragma unroll
  for (int column = 0; column < COLUMNS; ++column) {
    const int total = peers.sum(own[column]);
    if (peers.leads()) add_to(sums + column * count + row, total);
  }
}

KERNEL sum_sides(Labels labels, Planes planes, i64* sums, i64 count) {
  const Pixel pixel = labels.layers.pixel();
  const int layer = labels.layers.pixels[pixel.at], flip = layer == DARK ? 0 : 255;
  int own[3] = {};
  if (layer && !labels.eroded[pixel.at])
    for (int dx = -1; dx <= 1; dx += 2) {
      const Crossing line{planes, pixel, dx, 0};
      if (line.leaves_plane() || !line.leaves(labels.layers)) continue;
      const auto value = [&](int steps) { return line.read(pixel.frame, steps) ^ flip; };
      const int step = max(max(value(1), value(2)) - min(value(0), value(-1)), 0);
      own[0] += 1, own[1] += step, own[2] += step * step;
    }
  if (__any_sync(WARP, own[0])) pool(own[0] ? labels.row(pixel.at) : -1, own, sums, count);
}

// `slots` gives each region its row of `sums`, or -1.
KERNEL sum_outlines(Labels labels, Pyramids pyramids, const int* slots, i64* sums, i64 count) {
  const Pixel pixel = labels.layers.pixel();
  const int layer = labels.layers.pixels[pixel.at], flip = layer == DARK ? 0 : 255;
  const int slot = layer && !labels.eroded[pixel.at] ? slots[labels.row(pixel.at)] : -1;
  if (!__any_sync(WARP, slot >= 0)) return;

  int own[SUMS] = {};
  for (int way = 0; way < 4 && slot >= 0; ++way) {
    const int sign = 2 * (way & 1) - 1, level = way < 2;
    const Crossing line{pyramids.planes, pixel, sign * level, sign * !level};
    own[RIM] += line.leaves_plane();
    if (line.leaves_plane() || !line.leaves(labels.layers)) continue;
    const auto value = [&](int steps) { return line.read(pixel.frame, steps) ^ flip; };
    const int behind = value(-1), here = value(0), near = value(1), far = value(2);
    const int ink = min(here, behind), paper = max(near, far);
    const int step = max(paper - ink, 0), outside = max(paper, value(3));
    own[EDGES] += 1, own[SIDES] += level, own[SHARP] += abs(near - here);
    own[STEP] += step, own[STEP2] += step * step;
    own[INSIDE] += ink, own[INSIDE2] += ink * ink;
    own[OUTSIDE] += outside, own[OUTSIDE2] += outside * outside;
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      if (c >= pyramids.channels[pixel.plane]) break;
      const Frame frame = pyramids.planes.frames[pixel.plane - pyramids.channel[pixel.plane] + c];
      const int neutral = c ? 128 : 0, tint = line.read(frame, 1 + (far > near)) - neutral;
      own[INK + c] += line.read(frame, -(behind < here)) - neutral;
      own[PAPER + c] += tint;
      if (c) own[TINT2] += tint * tint;
    }
  }
  pool(own[EDGES] || own[RIM] ? slot : -1, own, sums, count);
}

struct Bands {
  Column plane, vertical, u0, u1, above, below, slope, contrast;
};

KERNEL sum_margins(i64 count, Pyramids pyramids, Bands bands, i64* across, i64* along) {
  const i64 band = thread_in_grid();
  if (band >= count) return;
  const int plane = bands.plane[band], level = pyramids.level[plane];
  const i64 u0 = bands.u0[band], u1 = bands.u1[band], contrast = bands.contrast[band];
  int last[2][3] = {};
  across[band] = along[band] = 0;
  for (int k = 0; k < MARGIN_SAMPLES; ++k) {
    const i64 u = u0 + (u1 - u0) * (2 * k + 1) / (2 * MARGIN_SAMPLES);
    const i64 rise = (bands.slope[band] * (2 * u - u0 - u1) + 1024) >> 11;
    i64 between = 0;
    for (int side = 0; side < 2; ++side) {
      const i64 v = (side ? bands.below : bands.above)[band] + rise;
      const int x = (bands.vertical[band] ? v : u) >> level;
      const int y = (bands.vertical[band] ? u : v) >> level;
      i64 change = 0;
      for (int c = 0; c < pyramids.channels[plane]; ++c) {
        const int value = pyramids.planes.nearest(pyramids.planes.frames[plane + c], x, y);
        if (k) change += abs(value - last[side][c]);
        last[side][c] = value;
        between += abs(value - last[0][c]);
      }
      along[band] += min(2 * change, contrast);
    }
    across[band] += min(2 * between, contrast);
  }
}
