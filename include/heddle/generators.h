// Generators for RapidCheck of the inputs at which kernels go wrong. <heddle/rapidcheck.h> includes them.
#pragma once
#include <rapidcheck.h>

#include <algorithm>
#include <limits>
#include <ostream>
#include <type_traits>

#include "heddle.h"

namespace heddle {

// Where a generator is asked for. The sizes from one place are steered as one.
struct CodePlace {
#ifdef __clang__
  CodePlace(unsigned line = __builtin_LINE(),
            unsigned column = __builtin_COLUMN())  // NOLINT(google-explicit-constructor)
#else
  CodePlace(unsigned line = __builtin_LINE(), unsigned column = 0)  // NOLINT(google-explicit-constructor)
#endif
      : number((std::uint64_t{line} << 16 | column) << 8) {
  }

  std::uint64_t number;
};

// From `least` to `most`. Each is chosen by what the runs of the earlier cases have compared and divided, so it soon
// comes to the full tile and the first size past a fast path. It shrinks by the same knowledge.
template <class Integer = int>
rc::Gen<Integer> sizes(std::int64_t least, std::int64_t most, CodePlace place = {}) {
  using Step = std::pair<std::int64_t, std::uint64_t>;
  const adapter::Size size{place.number, least, most};
  return [size](const rc::Random& random, int /*size*/) {
    const auto smaller = [size](const Step& step) {
      return rc::seq::fromContainer(adapter::smallerSizes(size, step.first, step.second));
    };
    return rc::shrinkable::map(
        rc::shrinkable::shrinkRecur(Step{adapter::drawSize(size, rc::Random(random).next()), 0}, smaller),
        [](const Step& step) { return static_cast<Integer>(step.first); });
  };
}

// How an array of several dimensions lies in memory, in elements.
template <std::size_t Rank>
struct Shape {
  std::array<int, Rank> sizes{};
  std::array<int, Rank> strides{};

  std::size_t count() const {
    std::size_t product = 1;
    for (const int size : sizes) product *= size;
    return product;
  }
  // From its first element to its last.
  std::size_t span() const {
    std::size_t last = 0;
    for (std::size_t axis = 0; axis < Rank; ++axis) last += static_cast<std::size_t>(sizes[axis] - 1) * strides[axis];
    return count() == 0 ? 0 : last + 1;
  }
};

template <std::size_t Rank>
std::ostream& operator<<(std::ostream& out, const Shape<Rank>& shape) {
  return out << "sizes " << rc::toString(shape.sizes) << ", strides " << rc::toString(shape.strides);
}

enum class Strides : std::uint8_t {
  Dense,
  Padded,  // or dense: the last dimension has a stride of 1, and rows may have gaps between them
  Any,     // or with its dimensions in another order
};

// Each size is from `least` to its `most`, and is steered. It shrinks towards dense rows.
template <std::size_t Rank>
rc::Gen<Shape<Rank>> shapes(int least, const int (&most)[Rank], Strides strides = Strides::Any, CodePlace place = {}) {
  std::vector<rc::Gen<int>> axes;
  for (const int own : most) axes.push_back(sizes(least, own, place)), ++place.number;
  return rc::gen::exec([=] {
    Shape<Rank> shape;
    for (std::size_t axis = 0; axis < Rank; ++axis) shape.sizes[axis] = *axes[axis];
    const auto below = [](int end) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, end)); };
    const int gap = strides != Strides::Dense ? std::array{0, 0, 1, 3, 4}[below(5)] : 0;
    const std::size_t turn = strides == Strides::Any ? below(Rank) : 0;
    int step = 1;
    for (std::size_t i = 0; i < Rank; ++i) {
      const std::size_t axis = (2 * Rank - 1 - i - turn) % Rank;
      shape.strides[axis] = step;
      step *= std::max(shape.sizes[axis], 1) + (i == 0 ? gap : 0);
    }
    return shape;
  });
}

// An array on the host, and how far past an aligned address it is to lie on the device.
template <class T>
struct Array {
  std::vector<T> values;
  std::size_t offset = 0;  // in elements

  int size() const { return static_cast<int>(values.size()); }
  Buffer<T> upload() const { return Buffer<T>::atOffset(offset, values); }
};

template <class T>
std::ostream& operator<<(std::ostream& out, const Array<T>& array) {
  constexpr std::size_t kMostShown = 8;
  out << array.size() << " elements";
  if (array.offset != 0) out << " at offset " << array.offset;
  for (std::size_t i = 0; i < std::min(kMostShown, array.values.size()); ++i)
    out << (i == 0 ? ": " : ", ") << +array.values[i];
  return out << (array.values.size() > kMostShown ? ", ..." : "");
}

enum class Values : std::uint8_t {
  Small,    // whole numbers, or eighths, near zero, so that sums are exact
  Awkward,  // or with the type's least and greatest, and with its infinities, NaN, -0 and a subnormal
};

namespace adapter {

// With seed 0 they count up. With the next few they are all equal, all negative, and falling.
template <class T>
std::vector<T> valuesFor(std::size_t count, unsigned seed, bool isAwkward) {
  using Limits = std::numeric_limits<T>;
  rc::Random random(seed);
  std::vector<T> values;
  for (std::size_t i = 0; i < count; ++i) {
    const int rising = static_cast<int>(i % 61) + 1;
    const int whole =
        seed < 4 ? std::array{rising, 1, -rising, 62 - rising}[seed] : static_cast<int>(random.next() % 65) - 32;
    values.push_back(Limits::is_integer ? static_cast<T>(Limits::is_signed || whole >= 0 ? whole : -whole)
                                        : static_cast<T>(whole / (seed < 4 ? 1.0 : 8.0)));
  }
  std::vector<T> awkward{Limits::lowest(), Limits::max(), T(0)};
  if constexpr (Limits::has_infinity)
    awkward.insert(awkward.end(),
                   {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(), -T(0), Limits::denorm_min()});
  for (const T value : awkward) {
    if (isAwkward && count != 0 && random.next() % 2 == 0) values[random.next() % count] = value;
  }
  return values;
}

}  // namespace adapter

// With `anyAlignment`, some are aligned only to their elements, as a slice of a larger array may be.
template <class T>
rc::Gen<Array<T>> arrays(const rc::Gen<int>& count, Values values = Values::Small, bool anyAlignment = false) {
  const auto below = [](unsigned end) { return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, end)); };
  return rc::gen::apply(
      [](int size, unsigned offset, unsigned seed, unsigned awkward) {
        return Array<T>{adapter::valuesFor<T>(size, seed, awkward != 0), offset < 3 ? 0 : offset - 2};
      },
      count, below(anyAlignment ? 6 : 1), below(16), below(values == Values::Awkward ? 2 : 1));
}

}  // namespace heddle
