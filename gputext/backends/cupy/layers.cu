constexpr int REACH = 2, WIDE = TILE_WIDTH + 2 * REACH, HIGH = TILE_HEIGHT + 2 * REACH;

// A tile of a grey plane cuts its colour planes too. The layers go out as bits, which start as 0.
KERNEL cut_layers(Pyramids pyramids, i64 floor, i64 colour_floor, Bits dark, Bits light) {
  __shared__ u8 values[3][HIGH][WIDE], lows[3][TILE_HEIGHT][WIDE], highs[3][TILE_HEIGHT][WIDE];
  const Planes planes = pyramids.planes;
  const Pixel pixel = planes.pixel();
  if (pixel.plane < 0 || pyramids.channel[pixel.plane]) return;
  const int channels = pyramids.channels[pixel.plane];
  const int left = pixel.x - threadIdx.x - REACH, top = pixel.y - threadIdx.y - REACH;

  int limit = floor;
  bool flat = true;
  for (int c = 0; c < channels; ++c) {
    const Frame frame = planes.frames[pixel.plane + c];
    const int corner = planes.nearest(frame, left, top);
    for (int i = thread_in_block(); i < HIGH * WIDE; i += THREADS) {
      const int value = planes.nearest(frame, left + i % WIDE, top + i / WIDE);
      values[c][i / WIDE][i % WIDE] = value;
      flat &= 2 * abs(value - corner) < (c ? colour_floor : floor);
    }
  }
  if (__syncthreads_and(flat)) return;

  for (int i = thread_in_block(); i < channels * TILE_HEIGHT * WIDE; i += THREADS) {
    const int x = i % WIDE, y = i / WIDE % TILE_HEIGHT, c = i / (WIDE * TILE_HEIGHT);
    int low = 255, high = 0;
    for (int k = 0; k <= 2 * REACH; ++k) {
      const int value = values[c][y + k][x];
      low = min(low, value), high = max(high, value);
    }
    lows[c][y][x] = low, highs[c][y][x] = high;
  }
  __syncthreads();

  for (int c = 0; c < channels; ++c) {
    int low = 255, high = 0;
    for (int k = 0; k <= 2 * REACH; ++k) {
      low = min(low, (int)lows[c][threadIdx.y][threadIdx.x + k]);
      high = max(high, (int)highs[c][threadIdx.y][threadIdx.x + k]);
    }
    const bool cut = pixel.inside && high - low >= limit;
    const bool above = 2 * values[c][threadIdx.y + REACH][threadIdx.x + REACH] > low + high;
    const int at = planes.index(planes.frames[pixel.plane + c], pixel.x, pixel.y);
    dark.store(at, cut && !above);
    light.store(at, cut && above);
    if (!c) limit = max((high - low) >> 1, (int)colour_floor);
  }
}

// It reads only the bits, so no thread sees what another has erased.
KERNEL erase_rules(Planes layers, i64 length, Bits dark, Bits light) {
  const Pixel pixel = layers.pixel();
  const int at = pixel.at, stride = layers.stride;
  const int layer = dark[at] ? DARK : light[at] ? LIGHT : 0;
  const Bits own = layer == DARK ? dark : light;
  if (!layer || own.in_stretch(pixel, length)) return;
  int above = 0, below = 1;
  while (above < min((int)length, pixel.y) && own[at - (above + 1) * stride]) ++above;
  while (above + below < length && own[at + below * stride]) ++below;
  if (above + below < length) layers.pixels[at] = layer;
}
