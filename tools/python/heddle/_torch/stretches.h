// The bytes that an operator uses, and how heddle hears of them.
#pragma once
#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>
#include <ATen/core/stack.h>
#include <ATen/ops/arange.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <map>

struct HeddleStretch {
  const char* first;
  std::size_t size;
  bool isWritten;
};
extern "C" void* heddle_bytes_of(void* pointer);
extern "C" cudaError_t heddle_operate(cudaStream_t stream, const char* name, const HeddleStretch* stretches,
                                      std::size_t count);
extern "C" cudaError_t heddle_use_on_host(const HeddleStretch* stretches, std::size_t count);
extern "C" cudaError_t heddle_release_pinned(void* pointer);

namespace heddle {

using at::Tensor;
using c10::IValue;

inline constexpr c10::DispatchKeySet kOnHost(c10::DispatchKey::CPU);

inline bool isWritten(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

inline bool makesView(const c10::FunctionSchema& schema) {
  return std::ranges::any_of(schema.returns(),
                             [](const c10::Argument& one) { return one.alias_info() != nullptr && !isWritten(one); });
}

// Whether it is one of these operators of ATen, each of which stands between spaces.
inline bool isAmong(const c10::FunctionSchema& schema, std::string_view names) {
  return schema.name().starts_with("aten::") && names.find(" " + schema.name().substr(6) + " ") != std::string::npos;
}

template <class Visit>
void forEachTensor(const IValue& value, Visit visit) {
  if (value.isTensor() && value.toTensor().defined()) visit(value.toTensor());
  if (!value.isList()) return;
  for (const IValue& element : value.toListRef()) forEachTensor(element, visit);
}

template <class Convert>
void convert(IValue& value, Convert change) {
  if (value.isTensor()) value = value.toTensor().defined() ? change(value.toTensor()) : Tensor();
  if (!value.isList()) return;
  c10::List<IValue> list = value.toList().copy();
  for (std::size_t i = 0; i < list.size(); ++i) {
    IValue element = list.get(i);
    convert(element, change);
    list.set(i, std::move(element));
  }
  value = std::move(list);
}

// Its elements, as few stretches.
inline void addStretches(std::vector<HeddleStretch>& all, const Tensor& tensor, bool isWritten) {
  if (tensor.numel() == 0) return;
  std::multimap<std::int64_t, std::int64_t> axes;  // sizes, by stride
  for (std::int64_t axis = 0; axis < tensor.dim(); ++axis) axes.emplace(tensor.stride(axis), tensor.size(axis));
  const auto element = static_cast<std::int64_t>(tensor.itemsize());
  std::int64_t length = 1;
  std::vector<std::int64_t> starts{0};
  for (const auto [stride, size] : axes) {
    const std::size_t inner = starts.size();
    if (stride <= length && inner == 1) length += (size - 1) * stride;
    for (std::int64_t step = 1; (stride > length || inner != 1) && step < size; ++step) {
      for (std::size_t i = 0; i < inner; ++i) starts.push_back(starts[i] + step * stride);
    }
  }
  for (const std::int64_t start : starts)
    all.push_back({static_cast<const char*>(tensor.const_data_ptr()) + start * element,
                   static_cast<std::size_t>(length * element), isWritten});
}

// Whether it uses only the elements of its first operand that the others pick.
inline bool picksElements(const c10::FunctionSchema& schema) {
  return isAmong(schema,
                 " index index_put_ _index_put_impl_ index_select index_fill_ index_add_ index_copy_ gather "
                 "scatter_ scatter_add_ scatter_reduce_ masked_select masked_fill_ masked_scatter_ ");
}

// For such an operator, whose operands are the host's views. `first` is where the device has its first one.
inline void addPickedStretches(std::vector<HeddleStretch>& all, const c10::FunctionSchema& schema,
                               c10::ArrayRef<IValue> operands, const char* first) {
  const Tensor& tensor = operands[0].toTensor();
  const auto pick = [&](const Tensor& from) {
    if (operands[1].isList()) return from.index(operands[1].toOptionalTensorList());
    if (operands[1].isTensor()) return from.masked_select(operands[1].toTensor());
    if (!schema.name().starts_with("aten::index")) return from.gather(operands[1].toInt(), operands[2].toTensor());
    c10::List<std::optional<Tensor>> indices;
    indices.resize(c10::maybe_wrap_dim(operands[1].toInt(), from.dim()));
    indices.push_back(operands[2].toTensor().reshape({-1}));
    return from.index(indices);
  };
  Tensor places;
  for (std::int64_t axis = 0; axis < tensor.dim(); ++axis) {
    std::vector<std::int64_t> strides(tensor.dim());
    strides[axis] = 1;
    const Tensor own =
        pick((at::arange(tensor.size(axis), at::kLong) * tensor.stride(axis)).as_strided(tensor.sizes(), strides));
    places = axis == 0 ? own : places + own;
  }
  places = places.contiguous();
  const std::size_t element = tensor.itemsize();
  std::vector<std::pair<std::int64_t, std::int64_t>> runs;
  for (const std::int64_t place : c10::IntArrayRef(places.const_data_ptr<std::int64_t>(), places.numel())) {
    if (runs.empty() || runs.back().second != place) runs.emplace_back(place, place);
    ++runs.back().second;
  }
  std::ranges::sort(runs);
  for (std::size_t i = 0; i < runs.size();) {
    auto [begin, end] = runs[i];
    while (++i < runs.size() && runs[i].first <= end) end = std::max(end, runs[i].second);
    all.push_back({first + begin * element, (end - begin) * element, isWritten(schema.arguments()[0])});
  }
}

}  // namespace heddle
