KERNEL paint(Labels labels, const bool* chosen, const i64* starts, bool* mask) {
  const Pixel pixel = labels.layers.pixel();
  const int row = labels.row(pixel.at);
  if (row >= 0 && chosen[row]) mask[starts[pixel.plane] + pixel.raster()] = true;
}

// The threads of even rows take the pixel below too, and pool their votes with the next lane's.
KERNEL paint_halved(
    Labels labels, const bool* chosen, i64 needed, const i64* starts, bool* mask, Extents parts) {
  if (threadIdx.y & 1) return;
  const Pixel pixel = labels.layers.pixel();
  int own = -1, votes = 0;
  for (int down = 0; down < 2; ++down) {
    const int row = labels.row(pixel.at + down * labels.layers.stride);
    if (row >= 0 && chosen[row]) own = row, ++votes;
  }
  if (!__any_sync(WARP, votes)) return;
  votes += __shfl_xor_sync(WARP, votes, 1);
  own = max(own, __shfl_xor_sync(WARP, own, 1));
  const bool text = votes >= needed && !(threadIdx.x & 1);
  const Peers peers(text ? own : -1);
  if (!text) return;
  const int x = pixel.x / 2, y = pixel.y / 2;
  mask[starts[pixel.plane] + y * (pixel.frame.width / 2) + x] = true;
  if (peers.leads()) parts.take_in(own, x, y, x + peers.span() / 2 + 1, y + 1, peers.size());
}
