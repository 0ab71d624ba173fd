KERNEL unite_links(i64 count, const i64* links, i64 slots, Sets sets) {
  const i64 link = thread_in_grid();
  if (link < count && links[link] != NONE) sets.unite(link / slots, links[link]);
}

KERNEL find_roots(i64 count, Sets sets, i64* roots) {
  const i64 member = thread_in_grid();
  if (member < count) roots[member] = sets.find(member);
}

// A warp for each key counts those that come before it.
KERNEL rank_keys(const u64* keys, i64 count, i64 is_signed, i64* rows) {
  const int row = blockIdx.x * WARPS + threadIdx.y;
  if (row >= count) return;
  const u64 sign = (u64)is_signed << 63, own = keys[row] ^ sign;
  int before = 0;
  for (int other = threadIdx.x; other < count; other += TILE_WIDTH)
    before += (keys[other] ^ sign) < own || ((keys[other] ^ sign) == own && other < row);
  before = Peers(0).sum(before);
  if (threadIdx.x == 0) rows[before] = row;
}

// `rows` sorts the groups as unsigned numbers, which puts NONE last.
KERNEL find_groups(i64 count, const u64* group_of, const i64* rows, i64 members, i64* starts) {
  const i64 group = thread_in_grid();
  if (group >= count) return;
  i64 low = 0;
  for (i64 high = members; low < high;) {
    const i64 middle = (low + high) >> 1;
    if (group_of[rows[middle]] < (u64)group) low = middle + 1;
    else high = middle;
  }
  starts[group] = low;
}
