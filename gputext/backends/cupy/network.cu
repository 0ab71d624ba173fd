constexpr int PLACES = TILE_CELLS * TILE_CELLS;  // of the output, that a block works out
constexpr int GROUP = 4;                         // outputs that a thread works out together
// Loads of 16 channels that a block's tiles may fill: 64 tiles of 3 x 3 places of 64 channels.
constexpr int ROOM = PLACES * 3 * 3 * 4;

// A block copies a few tiles with their neighbours' edges to shared memory. Its threads then take
// neighbouring places and the same outputs, so that they read the same weights.
KERNEL convolve(
    const i64* layer, const int4* weights, const int* biases, const int* shifts,
    const i64* neighbours, i64 tiles, const int4* source, signed char* target) {
  __shared__ int4 copied[ROOM];
  const int size = layer[Layer::size], stride = layer[Layer::stride], from = layer[Layer::side];
  const int loads = layer[Layer::inputs] / 16, outputs = layer[Layer::outputs];
  const int side = from / stride, wide = (side - 1) * stride + size;
  const int together = PLACES / (side * side);
  const i64 first = (i64)blockIdx.x * together;
  const int count = min((i64)together, tiles - first);
  const int blank = layer[Layer::source] ? 0 : BLANK * 0x01010101;

  for (int at = thread_in_block(); at < count * wide * wide * loads; at += THREADS) {
    const int place = at / loads, slot = place / (wide * wide);
    const int x = place % wide - size / 2 + from, y = place / wide % wide - size / 2 + from;
    const i64 tile = neighbours[(first + slot) * AROUND + y / from * 3 + x / from];
    copied[at] = tile == NONE ? int4{blank, blank, blank, blank}
                              : source[((tile * from + y % from) * from + x % from) * loads + at % loads];
  }
  __syncthreads();

  const int place = thread_in_block() % PLACES, slot = place / (side * side);
  const int x = place % side, y = place / side % side, spread = layer[Layer::onto] ? 2 : 1;
  if (slot >= count) return;
  for (int output = thread_in_block() / PLACES * GROUP; output < outputs; output += THREADS / PLACES * GROUP) {
    int sums[GROUP];
    for (int k = 0; k < GROUP; ++k) sums[k] = biases[layer[Layer::biases] + output + k];
    const int4* own = weights + layer[Layer::weights] / 16 + output / GROUP;
    for (int row = 0; row < size; ++row) {
      const int4* values = copied + ((slot * wide + y * stride + row) * wide + x * stride) * loads;
      for (int load = 0; load < size * loads; ++load) {
        const int4 sixteen = values[load];
        const int fours[] = {sixteen.x, sixteen.y, sixteen.z, sixteen.w};
        for (const int four : fours) {
          const int4 factors = *own;
          sums[0] = __dp4a(four, factors.x, sums[0]), sums[1] = __dp4a(four, factors.y, sums[1]);
          sums[2] = __dp4a(four, factors.z, sums[2]), sums[3] = __dp4a(four, factors.w, sums[3]);
          own += outputs / GROUP;
        }
      }
    }
    for (int corner = 0; corner < spread * spread; ++corner) {
      const i64 down = ((first + slot) * side + y) * spread + corner / 2;
      signed char* out = target + ((down * side + x) * spread + corner % 2) * outputs + output;
      for (int k = 0; k < GROUP; ++k) {
        const int shift = shifts[layer[Layer::biases] + output + k];
        const int value = clamp(sums[k] >> shift, layer[Layer::least], MOST_ACTIVE);
        out[k] = spread > 1 ? min(out[k] + value, MOST_ACTIVE) : value;
      }
    }
  }
}
