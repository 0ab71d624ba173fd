// Byte by byte, so that it serves a canvas of any type.
KERNEL copy_in(Planes planes, Images images) {
  const WarpTile tile = planes.tile();
  const Image image = images[tile.plane];
  for (const Pixel pixel : tile)
    for (int byte = 0; pixel.inside && byte < image.channels; ++byte)
      planes.pixels[(i64)pixel.at * image.channels + byte] = image.at(pixel.x, pixel.y)[byte];
}

KERNEL copy_out(Planes planes, const i64* starts, u8* flat) {
  const WarpTile tile = planes.tile();
  for (const Pixel pixel : tile)
    if (pixel.inside) flat[tile.raster(starts, pixel)] = planes.pixels[pixel.at];
}
