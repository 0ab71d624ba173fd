KERNEL count_values(i64 threads, const u8* values, i64 count, i64* strays_and_lit) {
  int strays = 0, lit = 0;
  for (i64 at = thread_in_grid(); at < count; at += (i64)gridDim.x * THREADS)
    strays += values[at] > 1, lit += values[at] > 0;
  const Peers warp(0);
  strays = warp.sum(strays), lit = warp.sum(lit);
  if (warp.leads()) add_to(strays_and_lit, strays), add_to(strays_and_lit + 1, lit);
}
