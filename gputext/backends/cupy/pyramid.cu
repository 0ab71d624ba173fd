constexpr int SIDE = TILE_WIDTH;

__device__ int channel_of(Image image, int channel, int x, int y) {
  const u8* colour = image.at(x, y);
  if (image.channels == 1) return colour[0];
  const int r = colour[0], g = colour[1], b = colour[2];
  if (channel == 0) return (77 * r + 150 * g + 29 * b + 128) >> 8;
  return channel == 1 ? (256 + r - g) >> 1 : (512 + 2 * b - r - g) >> 2;
}

// A block takes a square of 32 x 32 at level `first`, and halves it five times in shared memory.
// At level 0 it reads the square from the image.
KERNEL descend(Pyramids pyramids, Images images, i64 first) {
  __shared__ u8 squares[2][SIDE][SIDE];
  const Planes planes = pyramids.planes;
  const Pixel pixel = planes.pixel();
  int plane = pixel.plane, left = pixel.x - threadIdx.x, top = pixel.y - threadIdx.y;
  if (plane < 0 || pyramids.level[plane] != first || top % SIDE) return;
  if (!pixel.frame.holds(left, top)) return;

  Frame frame = pixel.frame;
  const Image image = images[pyramids.image[plane]];
  for (int y = threadIdx.y; y < SIDE && frame.holds(pixel.x, top + y); y += TILE_HEIGHT) {
    u8& stored = planes.pixels[planes.index(frame, pixel.x, top + y)];
    if (!first) stored = channel_of(image, pyramids.channel[plane], pixel.x, top + y);
    squares[0][y][threadIdx.x] = stored;
  }

  for (int side = SIDE / 2, turn = 0; side; side /= 2, turn ^= 1) {
    plane += pyramids.channels[plane];
    if (plane >= pyramids.count || pyramids.image[plane] != pyramids.image[pixel.plane]) return;
    __syncthreads();
    const int last_x = frame.width - 1 - left, last_y = frame.height - 1 - top;
    frame = planes.frames[plane], left /= 2, top /= 2;
    const int x = thread_in_block() % side, y = thread_in_block() / side;
    if (y >= side || 2 * x > last_x || 2 * y > last_y) continue;
    const u8 *upper = squares[turn][2 * y], *lower = squares[turn][min(2 * y + 1, last_y)];
    const int right = min(2 * x + 1, last_x);
    const int mean = (upper[2 * x] + upper[right] + lower[2 * x] + lower[right] + 2) >> 2;
    squares[turn ^ 1][y][x] = planes.pixels[planes.index(frame, left + x, top + y)] = mean;
  }
}
