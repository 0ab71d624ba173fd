// A thread takes 64 pixels. In memory, the first of each 8 is its byte's highest bit.
__device__ inline u64 bit_of(int pixel) { return 1ULL << (pixel ^ 7); }

// `stops` says where each image ends; what pads it to a whole word counts as blank.
KERNEL pack_bits(
    i64 words, const u64* raster, i64 blank, const i64* stops, i64 images, u64* bits, i64* counts) {
  const i64 word = thread_in_grid();
  if (word >= words) return;
  i64 image = 0;
  for (i64 last = images - 1; image < last;) {
    const i64 middle = (image + last) / 2;
    if (stops[middle] <= 64 * word) image = middle + 1;
    else last = middle;
  }
  const int length = min(stops[image] - 64 * word, 64LL);
  u64 set = 0;
  for (int first = 0; first < length; first += 8) {
    u64 eight = raster[8 * word + first / 8];
    for (int pixel = first; pixel < first + 8; ++pixel, eight >>= 8)
      if (pixel < length && (eight & 255) != blank) set |= bit_of(pixel);
  }
  bits[word] = set;
  counts[word] = __popcll(set);
}

KERNEL gather_values(i64 words, const u8* raster, const u64* bits, const i64* before, u8* values) {
  const i64 word = thread_in_grid();
  if (word >= words || !bits[word]) return;
  const u64 set = bits[word];
  u8* next = values + before[word];
  for (int pixel = 0; pixel < 64; ++pixel)
    if (set & bit_of(pixel)) *next++ = raster[64 * word + pixel];
}
