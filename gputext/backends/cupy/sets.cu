KERNEL unite_pairs(i64 count, const i64* a, const i64* b, const bool* linked, Sets sets) {
  const i64 pair = thread_in_grid();
  if (pair < count && linked[pair]) sets.unite(a[pair], b[pair]);
}

// Not in place: another thread's search could overwrite a root with a mere ancestor.
KERNEL find_roots(i64 count, Sets sets, i64* roots) {
  const i64 member = thread_in_grid();
  if (member < count) roots[member] = sets.find(member);
}
