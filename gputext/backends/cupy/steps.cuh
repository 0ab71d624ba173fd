// What the code from cupyx.jit calls, and the device's forms of the functions in tables.py.
// CuPy's own headers for it take a second to compile for each step, which would be minutes in all.

namespace STD {

template <class... Members>
struct tuple {};

template <class First, class... Rest>
struct tuple<First, Rest...> {
  First first;
  tuple<Rest...> rest;

  template <class Other, class... Others>
  __device__ operator tuple<Other, Others...>() const {
    return {(Other)first, rest};
  }
};

template <class First, class Second>
using pair = tuple<First, Second>;

__device__ inline tuple<> make_tuple() { return {}; }

template <class First, class... Rest>
__device__ tuple<First, Rest...> make_tuple(First first, Rest... rest) {
  return {first, STD::make_tuple(rest...)};
}

template <class First, class Second>
__device__ pair<First, Second> make_pair(First first, Second second) {
  return STD::make_tuple(first, second);
}

template <int INDEX, class Tuple>
__device__ auto get(Tuple members) {
  if constexpr (INDEX == 0) return members.first;
  else return get<INDEX - 1>(members.rest);
}

}  // namespace STD

template <int COUNT>
struct Dim {};

// A C-contiguous array, as steps.py passes it.
template <class Value, int AXES, bool, bool>
struct CArray {
  Value* values;
  i64 lengths[AXES];

  __device__ const i64* shape() const { return lengths; }

  __device__ Value& operator[](i64 index) const {
#ifndef __CUDACC_RTC__
    assert(0 <= index && index < lengths[0]);  // only the tests' emulation checks
#endif
    return values[index];
  }
  __device__ auto _slicing(i64 index) const {
    CArray<Value, AXES - 1, true, true> part;
#pragma unroll
    for (int axis = 1; axis < AXES; ++axis) index *= part.lengths[axis - 1] = lengths[axis];
    part.values = values + index;
    return part;
  }
  template <class Indices, int COUNT>
  __device__ auto _slicing(Indices indices, Dim<COUNT>) const {
    if constexpr (COUNT == 0) return *this;
    else return _slicing(indices.first)._slicing(indices.rest, Dim<COUNT - 1>());
  }
  template <class Indices>
  __device__ Value& _indexing(Indices indices) const {
    return _slicing(indices, Dim<AXES - 1>())[STD::get<AXES - 1>(indices)];
  }
};

__device__ inline i64 _floor_divide(i64 x, i64 y) {
  if (y == 0) return 0;
  const i64 quotient = x / y;
  return quotient - ((x < 0) != (y < 0) && quotient * y != x);
}

namespace device {

typedef CArray<i64, 1, true, true> Row;

__device__ inline i64 abs(i64 value) { return value < 0 ? -value : value; }
__device__ inline i64 square_root(i64 value) { return sqrt((double)max(value, 0LL)); }
__device__ inline void add_to(Row row, i64 column, i64 value) { ::add_to(&row[column], value); }
__device__ inline void raise_to(Row row, i64 column, i64 value) { ::raise_to(&row[column], value); }
__device__ inline void lower_to(Row row, i64 column, i64 value) { ::lower_to(&row[column], value); }

}  // namespace device
