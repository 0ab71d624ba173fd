// Running sums in two launches: the first adds up each block's values, and the second goes through
// them again. Each thread takes a stretch of values.

template <class Value>
struct Stretches {
  const Value* values;
  i64 count, length;
  i64* totals;  // of each block

  __device__ i64 first() const { return min(thread_in_grid() * length, count); }
  __device__ i64 end() const { return min(first() + length, count); }
  __device__ bool is_last() const { return thread_in_grid() == (i64)gridDim.x * THREADS - 1; }

  __device__ i64 own_sum() const {
    i64 sum = 0;
    for (i64 index = first(); index < end(); ++index) sum += values[index];
    return sum;
  }
  __device__ void add_up() const { add_to(totals + blockIdx.x, own_sum()); }

  // The sum of all the values before this thread's. The whole block must call this together.
  __device__ i64 before() const {
    __shared__ i64 of_blocks[THREADS], of_threads[THREADS];
    const int own = thread_in_block();
    of_threads[own] = own_sum(), of_blocks[own] = own < blockIdx.x ? totals[own] : 0;
    __syncthreads();
    i64 sum = 0;
    for (int block = 0; block < blockIdx.x; ++block) sum += of_blocks[block];
    for (int thread = 0; thread < own; ++thread) sum += of_threads[thread];
    return sum;
  }
};

KERNEL add_sizes(Stretches<i64> sizes) { sizes.add_up(); }
KERNEL add_flags(Stretches<bool> flags) { flags.add_up(); }

KERNEL write_starts(Stretches<i64> sizes, i64* starts) {
  i64 sum = sizes.before();
  for (i64 index = sizes.first(); index < sizes.end(); ++index)
    starts[index] = sum, sum += sizes.values[index];
  if (sizes.is_last()) starts[sizes.count] = sum;
}

KERNEL write_chosen(Stretches<bool> flags, i64* rows, i64* found) {
  i64 next = flags.before();
  for (i64 index = flags.first(); index < flags.end(); ++index)
    if (flags.values[index]) rows[next++] = index;
  if (flags.is_last()) *found = next;
}
