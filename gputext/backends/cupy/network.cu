struct Convolution {
  i64 layer[Conv::COLUMNS];
  const int4* weights;
  const int *biases, *shifts;
  const i64* neighbours;
};

// Add four inputs, each times its weight for every output.
__device__ void add_dots(int (&sums)[GROUP], int four, const int4* weights) {
#pragma unroll
  for (int k = 0; k < GROUP; k += 4) {
    const int4 own = __ldg(weights + k / 4);
    sums[k] = __dp4a(four, own.x, sums[k]), sums[k + 1] = __dp4a(four, own.y, sums[k + 1]);
    sums[k + 2] = __dp4a(four, own.z, sums[k + 2]), sums[k + 3] = __dp4a(four, own.w, sums[k + 3]);
  }
}

// Two words of four values from 0 to MOST_ACTIVE, added and held to that.
__device__ int add_held(unsigned one, unsigned other) {
  const unsigned sums = one + other, over = sums >> 7 & 0x01010101;
  return (sums | over * MOST_ACTIVE) & 0x7f7f7f7f;
}

// A warp takes 32 neighbouring places and one group of outputs, so its lanes read the same
// weights. The next warps take the other groups, and find those places' inputs in the cache.
KERNEL convolve(Convolution given, i64 places, const int4* source, int4* target) {
  const int size = given.layer[Conv::size], stride = given.layer[Conv::stride];
  const int loads = given.layer[Conv::inputs] / GROUP, groups = given.layer[Conv::outputs] / GROUP;
  const int from = given.layer[Conv::side], side = from / stride;
  const int from_bits = __ffs(from) - 1, bits = __ffs(side) - 1;
  const unsigned warp = blockIdx.x * WARPS + threadIdx.y, group = warp % groups;
  const i64 place = (i64)(warp / groups) * TILE_WIDTH + threadIdx.x, tile = place >> 2 * bits;
  if (place >= places || given.neighbours[tile * AROUND + ITSELF] == NONE) return;
  const int x = place & (side - 1), y = place >> bits & (side - 1);
  const int first = given.layer[Conv::biases] + group * GROUP;
  const int blank = given.layer[Conv::source] ? 0 : BLANK * 0x01010101;

  int sums[GROUP];
#pragma unroll
  for (int k = 0; k < GROUP; ++k) sums[k] = __ldg(given.biases + first + k);
  const int4* weights = given.weights + given.layer[Conv::weights] / GROUP + 4 * group;
  const int top = y * stride - size / 2 + from, left = x * stride - size / 2 + from;
  for (int down = top; down < top + size; ++down)
    for (int across = left; across < left + size; ++across) {
      const i64 holder = given.neighbours[tile * AROUND + (down >> from_bits) * 3 + (across >> from_bits)];
      const i64 at = ((holder * from + (down & (from - 1))) * from + (across & (from - 1))) * loads;
      for (int load = 0; load < loads; ++load, weights += 16 * groups) {
        const int4 values = holder == NONE ? int4{blank, blank, blank, blank} : __ldg(source + at + load);
        add_dots(sums, values.x, weights);
        add_dots(sums, values.y, weights + 4 * groups);
        add_dots(sums, values.z, weights + 8 * groups);
        add_dots(sums, values.w, weights + 12 * groups);
      }
    }

  int words[4] = {};
#pragma unroll
  for (int k = 0; k < GROUP; ++k) {
    const int value = clamp(sums[k] >> __ldg(given.shifts + first + k), given.layer[Conv::least], MOST_ACTIVE);
    words[k / 4] |= (unsigned)(value & 255) << k % 4 * 8;
  }
  if (!given.layer[Conv::onto]) {
    target[place * groups + group] = {words[0], words[1], words[2], words[3]};
    return;
  }
  for (int corner = 0; corner < 4; ++corner) {
    int4& out = target[((((tile * side + y) * 2 + corner / 2) * side + x) * 2 + corner % 2) * groups + group];
    const int4 held = out;
    out = {add_held(held.x, words[0]), add_held(held.y, words[1]), add_held(held.z, words[2]),
           add_held(held.w, words[3])};
  }
}
