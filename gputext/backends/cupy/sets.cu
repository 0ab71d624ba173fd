KERNEL unite_links(i64 count, const i64* links, i64 slots, Sets sets) {
  const i64 link = thread_in_grid();
  if (link < count && links[link] != NONE) sets.unite(link / slots, links[link]);
}

KERNEL find_roots(i64 count, Sets sets, i64* roots) {
  const i64 member = thread_in_grid();
  if (member < count) roots[member] = sets.find(member);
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
