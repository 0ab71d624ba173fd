// A block a plane.
KERNEL claim_tiles(Planes planes, int* plane_of_tile) {
  const Frame frame = planes.frames[blockIdx.x];
  const int across = frame.width / TILE_WIDTH + 1, down = frame.height / TILE_HEIGHT + 1;
  const int stride = planes.stride / TILE_WIDTH;
  int* corner = plane_of_tile + frame.top / TILE_HEIGHT * stride + frame.left / TILE_WIDTH;
  for (int tile = thread_in_block(); tile < across * down; tile += THREADS)
    corner[tile / across * stride + tile % across] = blockIdx.x;
}

// Byte by byte, so that it serves a canvas of any type.
KERNEL copy_in(Planes planes, Images images) {
  const Pixel pixel = planes.pixel();
  if (!pixel.inside) return;
  const Image image = images[pixel.plane];
  for (int byte = 0; byte < image.channels; ++byte)
    planes.pixels[pixel.at * image.channels + byte] = image.at(pixel.x, pixel.y)[byte];
}

KERNEL copy_out(Planes planes, const i64* starts, u8* flat) {
  const Pixel pixel = planes.pixel();
  if (pixel.inside) flat[starts[pixel.plane] + pixel.raster()] = planes.pixels[pixel.at];
}
