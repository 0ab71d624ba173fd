constexpr int INK = 1, RULE = 2;

KERNEL sample_strips(Strips strips, Pyramids pyramids) {
  const Pixel pixel = strips.shade.pixel();
  if (!pixel.inside) return;
  const int strip = pixel.plane, plane = strips.plane[strip];
  const int2 place = strips.place(strip, pixel.x, pixel.y);
  const auto read = [&](int c) {
    return pyramids.planes.nearest(pyramids.planes.frames[plane + c], place.x, place.y);
  };
  int value = (int)strips.w0[strip] * read(0) + (int)strips.offset[strip];
  if (pyramids.channels[plane] == 3)
    value += (int)strips.w1[strip] * (read(1) - 128) + (int)strips.w2[strip] * (read(2) - 128);
  strips.shade.pixels[pixel.at] = clamp(value >> 8, 0, 255);
}

// Replace each value by how far it lies from the paper towards the ink, from 0 to 255.
KERNEL shade_strips(Strips strips, const u8* papers, const u8* inks, Bits inked) {
  const Pixel pixel = strips.shade.pixel();
  bool ink = false;
  if (pixel.inside) {
    const int strip = pixel.plane, paper = papers[pixel.at], floor = strips.floor[strip];
    const int least = max(min(paper * (int)strips.dimming[strip] >> 8, floor), (floor + 3) >> 2);
    const int span = max(paper - inks[pixel.at], least);
    const int2 place = strips.place(strip, pixel.x, pixel.y);
    u8& value = strips.shade.pixels[pixel.at];
    const bool in_image = strips.sources[strips.plane[strip]].holds(place.x, place.y);
    value = in_image && span ? 255 * (paper - value) / span : 0;
    ink = value >= strips.threshold[strip];
  }
  inked.store(pixel.at, ink);
}

KERNEL mark_rules(Strips strips, Bits inked, u8* layers) {
  const Pixel pixel = strips.shade.pixel();
  if (!inked[pixel.at]) return;
  const int strip = pixel.plane;
  const bool aside = pixel.y < strips.band0[strip] || pixel.y >= strips.rule_from[strip];
  layers[pixel.at] = aside && inked.in_stretch(pixel, strips.rule_length[strip]) ? RULE : INK;
}

// A thread of a strip's first row walks down its column, which no other thread touches.
KERNEL settle_rules(Planes layers, u8* shade) {
  const Pixel pixel = layers.pixel();
  if (!pixel.inside || pixel.y) return;
  const int height = pixel.frame.height;
  const auto at = [&](int y) { return pixel.at + y * (int)layers.stride; };
  const auto settle = [&](int y0, int y1, bool crossed) {
    for (int y = y0; y < y1; ++y) {
      layers.pixels[at(y)] = crossed;
      if (!crossed) shade[at(y)] = 0;
    }
  };
  int inked = 0;
  while (layers.pixels[at(inked)]) ++inked;  // a row of zeros lies under each plane
  if (inked == height) return settle(0, height, false);
  for (int y = 0, first = 0, above = 0; y <= height; ++y) {
    const int kind = layers.pixels[at(y)];
    if (kind == RULE) continue;
    settle(first, y, above && kind);
    first = y + 1, above = kind;
  }
}

KERNEL measure_parts(Labels labels, Strips strips, i64* inner, i64* peak, i64* tops) {
  const Pixel pixel = labels.layers.pixel();
  const bool ink = labels.layers.pixels[pixel.at];
  if (!__any_sync(WARP, ink)) return;
  const int row = labels.row(pixel.at);
  const Peers peers(row);
  const int bare = peers.count(ink && !labels.layers.or_zero(pixel.frame, pixel.x, pixel.y - 1));
  if (!ink) return;
  const int darkest = peers.greatest(strips.shade.pixels[pixel.at]);
  if (!peers.leads()) return;
  add_to(inner + row, peers.size() * strips.in_band(pixel));
  raise_to(peak + row, darkest);
  add_to(tops + row, bare);
}
