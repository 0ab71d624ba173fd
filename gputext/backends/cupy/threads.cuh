// What every kernel file starts with: tables, and how threads work together. launch.py puts it in
// front of each, after the constants and the columns that it takes from Python.
//
// A block is WARPS rows of 32 threads. Structs that Python passes have only 8-byte fields, in the
// order of their class's `fields()`.

typedef unsigned char u8;
typedef long long i64;
typedef unsigned long long u64;

#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)

constexpr unsigned WARP = 0xffffffffu;

__device__ inline int thread_in_block() { return threadIdx.y * TILE_WIDTH + threadIdx.x; }
__device__ inline i64 thread_in_grid() { return (i64)blockIdx.x * THREADS + thread_in_block(); }
__device__ inline int clamp(int value, int low, int high) { return min(max(value, low), high); }

template <class Columns>
struct Table {
  i64* cells;

  __device__ i64* operator[](i64 row) const { return cells + row * Columns::COLUMNS; }
};

// Of `count` things that lie end to end from `starts`, the one that holds `item`.
__device__ inline int owner(const i64* starts, int count, i64 item) {
  int low = 0;
  for (int high = count - 1; low < high;) {
    const int middle = (low + high + 1) >> 1;
    if (starts[middle] <= item) low = middle;
    else high = middle - 1;
  }
  return low;
}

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

// Grow the half-open box of a row of any table that has one.
template <class Columns>
__device__ void take_in(i64* row, int x0, int y0, int x1, int y1) {
  lower_to(row + Columns::x0, x0);
  lower_to(row + Columns::y0, y0);
  raise_to(row + Columns::x1, x1);
  raise_to(row + Columns::y1, y1);
}

// Disjoint sets, each named by its lowest member, which many threads may change at once. A root
// changes only by compare-and-swap, and any other member only ever points to an ancestor.
struct Sets {
  volatile i64* steps;  // from each member down to its parent, so that zeros are sets of one

  __device__ i64 find(i64 member) const {
    for (i64 step; (step = steps[member]);) {
      const i64 further = steps[member - step];
      if (further) steps[member] = step + further;
      member -= step + further;
    }
    return member;
  }
  __device__ void unite(i64 a, i64 b) const {
    while ((a = find(a)) != (b = find(b))) {
      const i64 low = min(a, b), high = max(a, b);
      if (atomicCAS((u64*)steps + high, 0ULL, (u64)(high - low)) == 0) return;
    }
  }
};
