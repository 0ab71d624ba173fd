constexpr int GROUP = 16;  // outputs that one thread works out

// The weights of two neighbouring inputs for a group of outputs.
struct __align__(16) Weights {
  short of[GROUP][2];
};

struct Pass {
  const i64* layer;
  const short* weights;
  const int* biases;
  const i64* starts;
  i64 ribbons, beads;
  i64 columns;  // of the input, for each bead
  i64 least;
};

// Neighbouring threads take neighbouring places and the same group, so they read the same weights.
template <class Value>
__device__ void convolve(i64 count, Pass pass, const Value* source, short* target) {
  if (thread_in_grid() >= count) return;
  const i64* layer = pass.layer;
  const int width = layer[Layer::width], stride = layer[Layer::stride];
  const int inputs = layer[Layer::inputs], pairs = layer[Layer::height] * inputs / 2;
  const int rows = (layer[Layer::rows] - layer[Layer::height]) / stride + 1;
  const i64 places = pass.beads * (pass.columns / stride) * rows;
  const i64 place = thread_in_grid() % places, output = thread_in_grid() / places * GROUP;
  const i64 middle = place / rows * stride, top = place % rows * stride;
  const int ribbon = owner(pass.starts, pass.ribbons, middle / pass.columns);
  const i64 first = pass.starts[ribbon] * pass.columns, end = pass.starts[ribbon + 1] * pass.columns;

  int sums[GROUP];
  for (int k = 0; k < GROUP; ++k) sums[k] = pass.biases[layer[Layer::biases] + output + k];
  const Weights* weights = (const Weights*)(pass.weights + layer[Layer::weights] + 2 * output);
  const int groups = layer[Layer::outputs] / GROUP;
  for (int x = 0; x < width; ++x) {
    const i64 column = middle + x - (width - 1) / 2;
    if (column < first || column >= end) continue;
    const Value* values = source + (column * layer[Layer::rows] + top) * inputs;
    for (int pair = 0; pair < pairs; ++pair) {
      const Weights own = weights[(x * pairs + pair) * groups];
      const int one = values[2 * pair], other = values[2 * pair + 1];
      for (int k = 0; k < GROUP; ++k) sums[k] += one * own.of[k][0] + other * own.of[k][1];
    }
  }
  short* out = target + place * layer[Layer::outputs] + output;
  for (int k = 0; k < GROUP; ++k) out[k] = clamp(sums[k] >> WEIGHT_BITS, pass.least, MOST_ACTIVE);
}

KERNEL convolve_ribbons(i64 count, Pass pass, const signed char* source, short* target) {
  convolve(count, pass, source, target);
}

KERNEL convolve_values(i64 count, Pass pass, const short* source, short* target) {
  convolve(count, pass, source, target);
}

// A sample's place along one axis, in 256ths of a pixel, held so that the next pixel is inside too.
__device__ i64 place_within(i64 fine, i64 pixels) {
  return max(min(fine >> (FINE_BITS - 8), 256 * (pixels - 1) - 1), 0LL);
}

// A thread takes one column of a bead.
KERNEL sample_beads(
    i64 count, const u8* pixels, const i64* planes, const i64* patches, signed char* values) {
  const i64 index = thread_in_grid(), column = index % BEAD_COLUMNS;
  if (index >= count) return;
  const i64* patch = patches + index / BEAD_COLUMNS * Patch::COLUMNS;
  const i64* plane = planes + patch[Patch::plane] * Plane::COLUMNS;
  const i64 dx = patch[Patch::dx], dy = patch[Patch::dy], stride = plane[Plane::stride];
  const int middle = 256 * patch[Patch::middle], gain = patch[Patch::gain];
  for (int row = 0; row < RIBBON_ROWS; ++row) {
    const i64 x = place_within(patch[Patch::x] + column * dx - row * dy, plane[Plane::width]);
    const i64 y = place_within(patch[Patch::y] + column * dy + row * dx, plane[Plane::height]);
    const u8* at = pixels + plane[Plane::start] + (y >> 8) * stride + (x >> 8);
    const int right = x & 255, lower = y & 255;
    const int top = 256 * at[0] + right * (at[1] - at[0]);
    const int bottom = 256 * at[stride] + right * (at[stride + 1] - at[stride]);
    const int value = top + ((lower * (bottom - top)) >> 8) - middle;
    values[index * RIBBON_ROWS + row] = clamp((value * gain) >> 16, -127, 127);
  }
}
