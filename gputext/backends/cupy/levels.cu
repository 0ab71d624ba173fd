constexpr int LEVELS = 16 * 255 + 1;

// In sixteenths. With `enlarge`, x and y count pixels of the plane at twice its size.
__device__ int sample(Planes grey, Frame frame, bool enlarge, int x, int y) {
  if (!enlarge) return 16 * grey.nearest(frame, x, y);
  const int near_x = x >> 1, far_x = near_x + 2 * (x & 1) - 1;
  const int near_y = y >> 1, far_y = near_y + 2 * (y & 1) - 1;
  return 9 * grey.nearest(frame, near_x, near_y) + 3 * grey.nearest(frame, far_x, near_y) +
         3 * grey.nearest(frame, near_x, far_y) + grey.nearest(frame, far_x, far_y);
}

KERNEL weigh_colours(Planes grey, Images images) {
  const Pixel pixel = grey.pixel();
  if (!pixel.inside) return;
  const Image image = images[pixel.plane];
  const u8* colour = image.at(pixel.x, pixel.y);
  grey.pixels[pixel.at] = image.channels == 1
      ? colour[0]
      : (299 * colour[0] + 587 * colour[1] + 114 * colour[2] + 500) / 1000;
}

// A block counts a stretch of tiles in shared memory, and hands over where the plane changes.
KERNEL count_levels(Planes grey, i64 stretch, i64 enlarge, int* counts) {
  __shared__ int own[LEVELS];
  for (int level = thread_in_block(); level < LEVELS; level += THREADS) own[level] = 0;
  __syncthreads();
  const int first = blockIdx.x * stretch, last = min(first + (int)stretch, (int)grey.tiles) - 1;
  for (int tile = first; tile <= last; ++tile) {
    const Pixel pixel = grey.pixel(tile);
    if (pixel.plane < 0) continue;
    if (pixel.inside)
      for (int corner = 0; corner < (enlarge ? 4 : 1); ++corner) {
        const int x = (pixel.x << enlarge) + (corner & 1), y = (pixel.y << enlarge) + (corner >> 1);
        atomicAdd(own + sample(grey, pixel.frame, enlarge, x, y), 1);
      }
    if (tile < last && grey.plane_of_tile[tile + 1] == pixel.plane) continue;
    __syncthreads();
    for (int level = thread_in_block(); level < LEVELS; level += THREADS) {
      if (own[level]) atomicAdd(counts + (i64)pixel.plane * LEVELS + level, own[level]);
      own[level] = 0;
    }
    __syncthreads();
  }
}

KERNEL look_up(Planes out, Planes grey, i64 enlarge, const u8* tables) {
  const Pixel pixel = out.pixel();
  if (!pixel.inside) return;
  const int level = sample(grey, grey.frames[pixel.plane], enlarge, pixel.x, pixel.y);
  out.pixels[pixel.at] = tables[(i64)pixel.plane * LEVELS + level];
}
