// A bit for each pixel of a canvas, so that a level stretch is measured 32 pixels at a time.
struct Bits {
  unsigned* words;

  __device__ bool operator[](int at) const { return words[at >> 5] >> (at & 31) & 1; }

  // The whole warp must call this together.
  __device__ void store(int at, bool value) const {
    const unsigned word = __ballot_sync(WARP, value);
    if (threadIdx.x == 0) words[at >> 5] = word;
  }
  // How many bits in a row are `value`, up to `limit`: those before `at`, or those from it on.
  __device__ int before(int at, bool value, int limit) const {
    for (int count = 0; count < limit;) {
      const int next = at - 1 - count, bit = next & 31;
      const unsigned unlike = (value ? ~words[next >> 5] : words[next >> 5]) << (31 - bit);
      if (unlike) return min(count + __clz(unlike), limit);
      count += bit + 1;
    }
    return limit;
  }
  __device__ int from(int at, bool value, int limit) const {
    for (int count = 0; count < limit;) {
      const int next = at + count, bit = next & 31;
      const unsigned unlike = (value ? ~words[next >> 5] : words[next >> 5]) >> bit;
      if (unlike) return min(count + __ffs(unlike) - 1, limit);
      count += 32 - bit;
    }
    return limit;
  }
  // Whether a set pixel lies in a level stretch of `length` or more.
  __device__ bool in_stretch(Pixel pixel, int length) const {
    const int left = before(pixel.at, true, min(length, pixel.x));
    return left + from(pixel.at, true, length - left) >= length;
  }
};
