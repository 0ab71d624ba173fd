// What every kernel file starts with. launch.py puts it in front of each.
//
// A block is TILE_WIDTH x TILE_HEIGHT threads, so a warp is one row of a tile. Structs that Python
// passes have only 8-byte fields, in the order of their class's `fields()`.

typedef unsigned char u8;
typedef long long i64;
typedef unsigned long long u64;

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)

constexpr int THREADS = TILE_WIDTH * TILE_HEIGHT;
constexpr unsigned WARP = 0xffffffffu;

__device__ inline int thread_in_block() { return threadIdx.y * TILE_WIDTH + threadIdx.x; }
__device__ inline i64 thread_in_grid() { return (i64)blockIdx.x * THREADS + thread_in_block(); }
__device__ inline int clamp(int value, int low, int high) { return min(max(value, low), high); }

struct Image {
  const u8* pixels;
  i64 width, height, channels;

  __device__ const u8* at(int x, int y) const { return pixels + (y * width + x) * channels; }
};

struct Images {
  const Image* each;

  __device__ Image operator[](i64 index) const { return each[index]; }
};

// Where a plane lies on its canvas.
struct __align__(16) Frame {
  int left, top, width, height;

  __device__ bool holds(int x, int y) const {
    return (unsigned)x < (unsigned)width && (unsigned)y < (unsigned)height;
  }
};

// A thread's pixel. Between the planes `inside` is false, and `plane` may be -1.
struct Pixel {
  int at;  // in the canvas
  int plane, x, y;
  Frame frame;
  bool inside;

  __device__ int raster() const { return y * frame.width + x; }
};

// No tile belongs to two planes, and zeros part each plane from the next.
struct Planes {
  u8* pixels;
  const Frame* frames;
  const int* plane_of_tile;
  i64 stride, tiles;

  __device__ Pixel pixel(unsigned tile) const {
    const unsigned across = (unsigned)stride / TILE_WIDTH;
    const int x = tile % across * TILE_WIDTH + threadIdx.x;
    const int y = tile / across * TILE_HEIGHT + threadIdx.y;
    const int plane = plane_of_tile[tile];
    const Frame frame = plane < 0 ? Frame{0, 0, 0, 0} : frames[plane];
    const int own_x = x - frame.left, own_y = y - frame.top;
    return {y * (int)stride + x, plane, own_x, own_y, frame, frame.holds(own_x, own_y)};
  }
  __device__ Pixel pixel() const { return pixel(blockIdx.x); }

  __device__ int index(Frame frame, int x, int y) const {
    return (frame.top + y) * (int)stride + frame.left + x;
  }
  // Past the plane's edge, the one gives 0 and the other the nearest pixel.
  __device__ int or_zero(Frame frame, int x, int y) const {
    return frame.holds(x, y) ? pixels[index(frame, x, y)] : 0;
  }
  __device__ int nearest(Frame frame, int x, int y) const {
    return pixels[index(frame, clamp(x, 0, frame.width - 1), clamp(y, 0, frame.height - 1))];
  }
};

// `marks` and `eroded` are canvases like that of `layers`.
struct Labels {
  Planes layers;
  const int* marks;  // cuCIM's labels: 0 where there is no region
  const bool* eroded;  // whether the pixel survives erosion
  const int* row_of_mark;

  // The pixel's row in the table of regions, or -1.
  __device__ int row(int at) const { return row_of_mark[marks[at]]; }
  __device__ int row(Frame frame, int x, int y) const {
    return frame.holds(x, y) ? row(layers.index(frame, x, y)) : -1;
  }
};

// The lanes of a warp that have the same key. They pool their numbers, and only their leader goes
// to memory. The whole warp must construct this and call `count` together; `sum` and `greatest`
// need only the peers.
struct Peers {
  unsigned lanes;

  __device__ explicit Peers(int key) : lanes(__match_any_sync(WARP, key)) {}

  __device__ bool leads() const { return __ffs(lanes) - 1 == threadIdx.x; }
  __device__ int span() const { return 33 - __clz(lanes) - __ffs(lanes); }
  __device__ int size() const { return __popc(lanes); }
  __device__ int count(bool chosen) const { return __popc(__ballot_sync(WARP, chosen) & lanes); }
  __device__ int sum(int value) const {
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(lanes, value);
#else
    int total = 0;
    for (unsigned rest = lanes; rest; rest &= rest - 1)
      total += __shfl_sync(lanes, value, __ffs(rest) - 1);
    return total;
#endif
  }
  __device__ int greatest(int value) const {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(lanes, value);
#else
    for (unsigned rest = lanes; rest; rest &= rest - 1)
      value = max(value, __shfl_sync(lanes, value, __ffs(rest) - 1));
    return value;
#endif
  }
};

__device__ inline void add_to(i64* total, i64 value) {
  if (value) atomicAdd((u64*)total, (u64)value);
}

// A bound only moves one way, so a stale look at it costs no more than a needless atomic.
__device__ inline void lower_to(i64* bound, i64 value) {
  if (value < *(volatile i64*)bound) atomicMin(bound, value);
}
__device__ inline void raise_to(i64* bound, i64 value) {
  if (value > *(volatile i64*)bound) atomicMax(bound, value);
}

// The columns x0, y0, x1, y1 and area, of `count` rows each.
struct Extents {
  i64* columns;
  i64 count;

  __device__ void take_in(i64 row, int x0, int y0, int x1, int y1, int pixels) const {
    lower_to(columns + row, x0);
    lower_to(columns + count + row, y0);
    raise_to(columns + 2 * count + row, x1);
    raise_to(columns + 3 * count + row, y1);
    add_to(columns + 4 * count + row, pixels);
  }
};

// Disjoint sets, each named by its lowest member, which many threads may change at once. A root
// changes only by compare-and-swap, and any other member only ever points to an ancestor.
struct Sets {
  volatile i64* parent;

  __device__ i64 find(i64 member) const {
    for (i64 above; (above = parent[member]) != member;) {
      const i64 higher = parent[above];
      if (higher != above) parent[member] = higher;
      member = higher;
    }
    return member;
  }
  __device__ void unite(i64 a, i64 b) const {
    while ((a = find(a)) != (b = find(b))) {
      const i64 low = a < b ? a : b, high = a < b ? b : a;
      if (atomicCAS((u64*)parent + high, (u64)high, (u64)low) == (u64)high) return;
    }
  }
};
