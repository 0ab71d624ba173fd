KERNEL paint(Labels labels, const bool* chosen, const i64* starts, bool* mask) {
  const WarpTile tile = labels.layers.tile();
  for (const Pixel pixel : tile) {
    const int row = labels.row(pixel.at);
    if (row != NONE && chosen[row]) mask[tile.raster(starts, pixel)] = true;
  }
}

// A lane takes two rows at a time, and pools their votes with the next lane's.
KERNEL paint_halved(
    Labels labels, const bool* chosen, i64 needed, const i64* starts, bool* mask,
    Table<Box> boxes) {
  const WarpTile tile = labels.layers.tile();
  for (int y = tile.top / 2; y < tile.end() / 2; ++y) {
    int own = NONE, votes = 0;
    for (int down = 0; down < 2; ++down) {
      const int row = labels.row(tile.frame.index(tile.x(), 2 * y + down));
      if (row != NONE && chosen[row]) own = row, ++votes;
    }
    if (!__any_sync(WARP, votes)) continue;
    votes += __shfl_xor_sync(WARP, votes, 1);
    own = max(own, __shfl_xor_sync(WARP, own, 1));
    const bool text = votes >= needed && threadIdx.x % 2 == 0;
    const Peers peers(text ? own : NONE);
    if (!text) continue;
    const int x = tile.x() / 2;
    mask[starts[tile.plane] + y * (tile.frame.width / 2) + x] = true;
    if (!peers.leads()) continue;
    take_in<Box>(boxes[own], x, y, x + peers.span() / 2 + 1, y + 1);
    add_to(boxes[own] + Box::area, peers.size());
  }
}
