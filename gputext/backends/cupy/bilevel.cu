KERNEL count_values(i64 threads, const u8* values, i64 count, i64* strays_and_lit) {
  int strays = 0, lit = 0;
  for (i64 at = thread_in_grid(); at < count; at += (i64)gridDim.x * THREADS)
    strays += values[at] > 1, lit += values[at] > 0;
  const Peers warp(0);
  strays = warp.sum(strays), lit = warp.sum(lit);
  if (warp.leads()) add_to(strays_and_lit, strays), add_to(strays_and_lit + 1, lit);
}

KERNEL copy_widened(
    i64 threads, const u8* values, i64 count, const i64* strays_and_lit, i64 most_strays, u8* out) {
  const i64 strays = strays_and_lit[0], lit = strays_and_lit[1];
  const bool bilevel = strays <= most_strays && 2 * strays < lit;
  for (i64 at = thread_in_grid(); at < count; at += (i64)gridDim.x * THREADS)
    out[at] = bilevel && values[at] ? 255 : values[at];
}
