// A plane of the pyramids. Past its edge it repeats its last pixel.
struct Level {
  const u8* pixels;
  const i64* plane;

  __device__ int at(int x, int y) const {
    x = clamp(x, 0, plane[Plane::width] - 1), y = clamp(y, 0, plane[Plane::height] - 1);
    return pixels[plane[Plane::start] + y * plane[Plane::stride] + x];
  }
  __device__ int enlarged(int x, int y) const {
    const int near_x = x >> 1, far_x = near_x + 2 * (x & 1) - 1;
    const int near_y = y >> 1, far_y = near_y + 2 * (y & 1) - 1;
    const int near = 3 * at(near_x, near_y) + at(far_x, near_y);
    return (3 * near + 3 * at(near_x, far_y) + at(far_x, far_y) + 8) >> 4;
  }
};

struct Pyramids {
  const u8* pixels;
  Table<Picture> pictures;
  Table<Plane> planes;

  __device__ Level level(const i64* picture, int level, int channel) const {
    const int after = level < 1 ? 0 : 1 + (level - 1) * picture[Picture::channels] + channel;
    return {pixels, planes[picture[Picture::plane] + after]};
  }
};

// The values of one cell, which are written in two wide stores.
struct Cell {
  unsigned words[CELL_VALUES / 4] = {};

  // From BLANK, which all values are at first.
  __device__ void set(int index, int value) { words[index / 4] |= (unsigned)(value ^ BLANK) << index % 4 * 8; }
  __device__ int word(int index) const { return words[index] ^ BLANK * 0x01010101; }
  __device__ void store(int4* cells, i64 row) const {
    cells[2 * row] = {word(0), word(1), word(2), word(3)};
    cells[2 * row + 1] = {word(4), word(5), word(6), word(7)};
  }
};

__device__ int compared(int value, int mean, int gain) {
  const int apart = abs(value - mean) * gain >> 4;
  const int added = min(min(apart * 3 >> 1, (apart * 5 >> 3) + 13), (apart * 5 >> 5) + 38);
  return BLANK + min(added, MOST_ACTIVE - BLANK) * (value > mean ? 1 : -1);
}

// A thread for each cell, so that two warps share a tile.
KERNEL fill_cells(i64 count, Pyramids pyramids, Table<Tile> tiles, i64 gain, int4* cells, i64* contrasts) {
  const i64 row = thread_in_grid(), index = row / (TILE_CELLS * TILE_CELLS);
  if (row >= count) return;
  const i64 *tile = tiles[index], *picture = pyramids.pictures[tile[Tile::image]];
  const int x = tile[Tile::column] * TILE_CELLS + row % TILE_CELLS, level = tile[Tile::level];
  const int y = tile[Tile::row] * TILE_CELLS + row / TILE_CELLS % TILE_CELLS;
  const i64* size = pyramids.level(picture, level + 2, 0).plane;
  const int channels = x < size[Plane::width] && y < size[Plane::height] ? picture[Picture::channels] : 0;
  Cell cell;
  int contrast = 0;
#pragma unroll
  for (int channel = 0; channel < 3; ++channel) {
    if (channel >= channels) break;
    const int side = channel ? 2 : CELL, own_gain = channel ? 2 * gain : gain;
    const Level coarse = pyramids.level(picture, level + 2, channel);
    const int mean = coarse.at(x, y);
    cell.set(24 + 2 * channel, compared(coarse.at(x + 1, y), mean, own_gain));
    cell.set(25 + 2 * channel, compared(coarse.at(x, y + 1), mean, own_gain));
    if (!channel) cell.set(MEAN_GREY, mean >> 1), cell.set(MEAN_GREY + 1, MOST_ACTIVE);
    if (channel && level == ENLARGED) continue;
    const Level fine = pyramids.level(picture, level + (channel > 0), channel);
#pragma unroll
    for (int k = 0; k < side * side; ++k) {
      const int across = side * x + k % side, down = side * y + k / side;
      const int pixel = level == ENLARGED ? fine.enlarged(across, down) : fine.at(across, down);
      const int value = compared(pixel, mean, own_gain);
      cell.set(channel ? 12 + 4 * channel + k : k, value);
      contrast = max(contrast, abs(value - BLANK));
    }
  }
  cell.store(cells, row);
  contrast = Peers(0).greatest(contrast);
  if (threadIdx.x == 0) raise_to(contrasts + index, contrast);
}

// In 256ths, from the four pixels nearest to a place in the input.
__device__ int between(Level level, i64 x, i64 y) {
  const i64* plane = level.plane;
  x = min(max((x >> plane[Plane::level]) - 128, 0LL), 256 * (plane[Plane::width] - 1));
  y = min(max((y >> plane[Plane::level]) - 128, 0LL), 256 * (plane[Plane::height] - 1));
  const auto row = [&](int top) {
    return (256 - (x & 255)) * level.at(x >> 8, top) + (x & 255) * level.at((x >> 8) + 1, top);
  };
  const int upper = row(y >> 8);
  return upper + ((row((y >> 8) + 1) - upper) * (y & 255) >> 8);
}

// A thread for each cell.
KERNEL sample_scaled_crops(i64 count, Pyramids pyramids, Table<CellColumn> columns, u8* cells) {
  const i64 row = thread_in_grid();
  if (row >= count) return;
  const i64* column = columns[row / (TILE_CELLS * TILE_CELLS) * TILE_CELLS + row % TILE_CELLS];
  if (column[CellColumn::image] == NONE) return;
  const i64* picture = pyramids.pictures[column[CellColumn::image]];
  const int dx = column[CellColumn::dx], dy = column[CellColumn::dy], top = row / TILE_CELLS % TILE_CELLS;
  Cell cell;
  int outside = 0;
#pragma unroll
  for (int channel = 0; channel < 3; ++channel) {
    if (channel >= picture[Picture::channels]) break;
    const int side = channel ? 2 : CELL, half = CELL / side;
    const Level level = pyramids.level(picture, max((int)column[CellColumn::level], channel > 0 ? 1 : 0), channel);
#pragma unroll
    for (int k = 0; k < side * side; ++k) {
      const int aside = (2 * (k % side) + 1) * half - CELL, below = (2 * (k / side) + 1) * half + 2 * CELL * top;
      const i64 x = column[CellColumn::x] + ((aside * dx - below * dy) >> (STEP_BITS + 1));
      const i64 y = column[CellColumn::y] + ((aside * dy + below * dx) >> (STEP_BITS + 1));
      const bool inside = min(x, y) >= 0 && x < 256 * picture[Picture::width] && y < 256 * picture[Picture::height];
      const int value = between(level, x, y) - column[CellColumn::grey + channel];
      const int change = inside ? value * (int)column[CellColumn::grey_gain + channel] >> 16 : 0;
      cell.set(channel ? 12 + 4 * channel + k : k, clamp(BLANK + change, 1, MOST_ACTIVE));
      outside += !inside && !channel;
    }
  }
  u8* own = cells + row * CELL_VALUES;
  *(int4*)own = {cell.word(0), cell.word(1), cell.word(2), cell.word(3)};
  ((int*)own)[4] = cell.word(4), ((int*)own)[5] = cell.word(5), own[OUTSIDE] = BLANK + 3 * outside;
}
