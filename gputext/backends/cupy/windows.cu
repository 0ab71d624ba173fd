// A window reads whole stretches of 32 pixels from their summaries, so that a radius of thousands
// costs a few hundred reads. With `flip` at 255 the least of the inverted values is the greatest.
constexpr int STRETCH = 32;

// A pixel's row, or its column.
struct Line {
  int own, length, step, first;

  __device__ Line(Planes planes, Pixel pixel, bool upright)
      : own(upright ? pixel.y : pixel.x),
        length(upright ? pixel.frame.height : pixel.frame.width),
        step(upright ? planes.stride : 1),
        first(pixel.at - own * step) {}

  __device__ int operator[](int place) const { return first + place * step; }
};

// A stretch's summary lies where its first pixel does.
KERNEL summarise(Planes planes, const i64* radii, i64 upright, i64 flip, u8* summaries) {
  const Pixel pixel = planes.pixel();
  if (!pixel.inside || radii[pixel.plane] < STRETCH) return;
  const Line line(planes, pixel, upright);
  if (line.own % STRETCH || line.own + STRETCH > line.length) return;
  int least = 255;
  for (int k = 0; k < STRETCH; ++k) least = min(least, planes.pixels[line[line.own + k]] ^ (int)flip);
  summaries[pixel.at] = least;
}

KERNEL slide(Planes planes, const i64* radii, i64 upright, i64 flip, const u8* summaries, u8* out) {
  const Pixel pixel = planes.pixel();
  if (!pixel.inside) return;
  const Line line(planes, pixel, upright);
  const int radius = radii[pixel.plane], stop = min(line.own + radius + 1, line.length);
  int least = 255, next = max(line.own - radius, 0);
  const auto take = [&] { least = min(least, planes.pixels[line[next++]] ^ (int)flip); };
  if (radius >= STRETCH) {
    while (next < stop && next % STRETCH) take();
    for (; next + STRETCH <= stop; next += STRETCH) least = min(least, (int)summaries[line[next]]);
  }
  while (next < stop) take();
  out[pixel.at] = least ^ flip;
}
