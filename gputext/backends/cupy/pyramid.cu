__device__ int grey_of(const u8* colour, int channels) {
  return channels == 1 ? colour[0] : (77 * colour[0] + 150 * colour[1] + 29 * colour[2] + 128) >> 8;
}

// The sum of a value in this lane and in its partner, which has the other column of their pair.
__device__ int paired(int value) { return value + __shfl_xor_sync(WARP, value, 1); }

// Levels 0 and 1 in one reading of the image. The tiles are those of level 0.
KERNEL take_images(Planes planes, Table<Plane> plan, Images images) {
  const WarpTile tile = planes.tile();
  const i64 index = plan[tile.plane][Plane::image];
  const Image image = images[index];
  for (int top = tile.top; top < tile.end(); top += 2) {
    int grey = 0, red_green = 0, blue_yellow = 0;
    for (int y = top; y < top + 2; ++y) {
      const u8* colour = image.nearest(tile.x(), y);
      const int value = grey_of(colour, image.channels);
      if (image.holds(tile.x(), y)) planes.pixels[tile.frame.index(tile.x(), y)] = value;
      grey += value;
      if (image.channels == 1) continue;
      red_green += colour[0] - colour[1];
      blue_yellow += 2 * colour[2] - colour[0] - colour[1];
    }
    const auto store = [&](int channel, int value) {
      const int at = planes.frame(tile.plane + 1 + channel).index(tile.x() / 2, top / 2);
      if (tile.x() % 2 == 0 && tile.x() < image.width) planes.pixels[at] = value;
    };
    store(0, (paired(grey) + 2) >> 2);
    if (image.channels == 1) continue;
    store(1, (1024 + paired(red_green)) >> 3);
    store(2, (2048 + paired(blue_yellow)) >> 4);
  }
}

// The tiles are those of one level, from 2 on.
KERNEL halve(Planes planes, Table<Plane> plan, Table<Picture> pictures) {
  const WarpTile tile = planes.tile();
  if (!tile.rows) return;
  const i64* picture = pictures[plan[tile.plane][Plane::image]];
  const Frame above = planes.frame(tile.plane - picture[Picture::channels]);
  for (const Pixel pixel : tile) {
    if (!pixel.inside) return;
    int sum = 2;
    for (int corner = 0; corner < 4; ++corner)
      sum += planes.pixels[above.nearest(2 * pixel.x + corner % 2, 2 * pixel.y + corner / 2)];
    planes.pixels[pixel.at] = sum >> 2;
  }
}

KERNEL threshold(Planes out, const u8* pixels, Table<Picture> pictures, Table<Plane> plan, const i64* signs, i64 contrast) {
  const WarpTile tile = out.tile();
  const i64* picture = pictures[tile.plane];
  const i64* greys = plan[picture[Picture::plane]];
  const i64* means = plan[picture[Picture::plane] + 1 + (MEAN_LEVEL - 1) * picture[Picture::channels]];
  for (const Pixel pixel : tile) {
    if (!pixel.inside) return;
    const int x = pixel.x >> MEAN_LEVEL, y = pixel.y >> MEAN_LEVEL;
    const int mean = pixels[means[Plane::start] + y * means[Plane::stride] + x];
    const int grey = pixels[greys[Plane::start] + pixel.y * greys[Plane::stride] + pixel.x];
    out.pixels[pixel.at] = signs[tile.plane] && (signs[tile.plane] > 0 ? mean - grey : grey - mean) >= contrast;
  }
}
