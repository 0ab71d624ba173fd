// In sixteenths. With `enlarge`, x and y count pixels of the plane at twice its size.
__device__ int sample(const u8* grey, Frame frame, bool enlarge, int x, int y) {
  if (!enlarge) return 16 * grey[frame.index(x, y)];
  const int near_x = x >> 1, far_x = near_x + 2 * (x & 1) - 1;
  const int near_y = y >> 1, far_y = near_y + 2 * (y & 1) - 1;
  return 9 * grey[frame.index(near_x, near_y)] + 3 * grey[frame.nearest(far_x, near_y)] +
         3 * grey[frame.nearest(near_x, far_y)] + grey[frame.nearest(far_x, far_y)];
}

KERNEL weigh_colours(Planes grey, Images images) {
  const WarpTile tile = grey.tile();
  const Image image = images[tile.plane];
  for (const Pixel pixel : tile) {
    if (!pixel.inside) return;
    const u8* colour = image.at(pixel.x, pixel.y);
    grey.pixels[pixel.at] = image.channels == 1
        ? colour[0]
        : (299 * colour[0] + 587 * colour[1] + 114 * colour[2] + 500) / 1000;
  }
}

__device__ void count_tile(Planes grey, WarpTile tile, bool enlarge, int* counts) {
  for (const Pixel pixel : tile)
    for (int corner = 0; pixel.inside && corner < (enlarge ? 4 : 1); ++corner) {
      const int x = (pixel.x << enlarge) + (corner & 1), y = (pixel.y << enlarge) + (corner >> 1);
      atomicAdd(counts + sample(grey.pixels, tile.frame, enlarge, x, y), 1);
    }
}

// A block counts a stretch of tiles in shared memory, and hands over where the plane changes.
KERNEL count_levels(Planes grey, i64 stretch, i64 enlarge, int* counts) {
  __shared__ int own[LEVELS];
  const i64 end = min((blockIdx.x + 1) * stretch, grey.first_tiles[grey.count]);
  for (i64 first = blockIdx.x * stretch; first < end;) {
    const i64 plane = owner(grey.first_tiles, grey.count, first);
    const i64 next = min(grey.first_tiles[plane + 1], end);
    for (int level = thread_in_block(); level < LEVELS; level += THREADS) own[level] = 0;
    __syncthreads();
    for (i64 number = first + threadIdx.y; number < next; number += WARPS)
      count_tile(grey, grey.tile(number), enlarge, own);
    __syncthreads();
    for (int level = thread_in_block(); level < LEVELS; level += THREADS)
      if (own[level]) atomicAdd(counts + plane * LEVELS + level, own[level]);
    first = next;
  }
}

KERNEL look_up(Planes out, Planes grey, i64 enlarge, const u8* tables) {
  const WarpTile tile = out.tile();
  const Frame frame = grey.frame(tile.plane);
  const u8* table = tables + (i64)tile.plane * LEVELS;
  for (const Pixel pixel : tile)
    if (pixel.inside)
      out.pixels[pixel.at] = table[sample(grey.pixels, frame, enlarge, pixel.x, pixel.y)];
}
