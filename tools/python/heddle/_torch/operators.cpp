// PyTorch's own operators, for tensors on heddle's device. Each runs PyTorch's code for the CPU on the tensors' bytes,
// and takes its place in the current stream, where heddle checks the bytes that it reads and writes.
#include <ATen/EmptyTensor.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/DefaultDtype.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/util/ScopeExit.h>
#include <c10/util/strides.h>
#include <torch/library.h>

#include <map>

#include "collectives.h"
#include "generators.h"
#include "pinned.h"
#include "precision.h"
#include "refusals.h"

namespace {

using namespace heddle;

constexpr c10::DispatchKeySet kOnDevice(c10::DispatchKey::CUDA);

Tensor viewOf(c10::Storage storage, c10::DispatchKeySet keys, const Tensor& shape) {
  Tensor view = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys, shape.dtype());
  view.unsafeGetTensorImpl()->set_sizes_and_strides(shape.sizes(), shape.strides(), shape.storage_offset());
  view._set_conj(shape.is_conj());
  view._set_neg(shape.is_neg());
  return view;
}

void resizeStorage(c10::StorageImpl& storage, std::size_t size) {
  TORCH_CHECK(storage.resizable(), "Trying to resize storage that is not resizable");
  const c10::cuda::CUDAGuard guard(storage.device());
  c10::DataPtr other = storage.allocator()->allocate(size);
  storage.allocator()->copy_data(other.get(), storage.data(), std::min(size, storage.nbytes()));
  storage.set_data_ptr_noswap(std::move(other));
  storage.set_nbytes(size);
}

void reshape(const Tensor& tensor, c10::IntArrayRef sizes, c10::IntArrayRef strides, std::int64_t offset) {
  const std::size_t size = at::detail::computeStorageNbytes(sizes, strides, tensor.itemsize(), offset);
  if (size > tensor.storage().nbytes()) resizeStorage(*tensor.storage().unsafeGetStorageImpl(), size);
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides, offset);
}

// One call of an operator.
class Call {
 public:
  Call(const c10::OperatorHandle& op, torch::jit::Stack& stack) : op_(op), stack_(stack) {}

  void run() {
    const std::vector<c10::Argument>& declared = op_.schema().arguments();
    const c10::ArrayRef<IValue> operands = torch::jit::last(stack_, declared.size());
    refuseAsGpu(op_.schema(), operands);
    const Tensor picked =
        picksElements(op_.schema()) && operands[0].toTensor().dim() != 0 ? operands[0].toTensor() : Tensor();
    const std::optional<int> beta = op_.schema().argumentIndexWithName("beta");
    const bool ignoresFirst =
        beta && isAmong(op_.schema(), " addmm addmv addr addbmm baddbmm ") && operands[*beta].toScalar().equal(0);
    std::optional<at::Generator> generator;
    for (std::size_t i = 0; i < declared.size(); ++i) {
      IValue& argument = torch::jit::peek(stack_, i, declared.size());
      if (argument.isDevice() && argument.toDevice().is_cuda())
        device_ = std::exchange(argument, c10::Device(c10::kCPU)).toDevice();
      if (argument.isGenerator()) generator = std::exchange(argument, IValue()).toGenerator();
      convert(argument, [&](const Tensor& tensor) {
        return toHost(tensor, isWritten(declared[i]) || isFilledByCollective(op_.schema(), declared[i]),
                      i != 0 || !(picked.defined() || ignoresFirst));
      });
    }
    TORCH_CHECK(!generator || generator->device().is_cuda(),
                "Expected a 'cuda' device type for generator but found 'cpu'");
    const c10::cuda::CUDAGuard guard(device_);
    const c10::impl::ExcludeDispatchKeyGuard noAutocast(c10::autocast_dispatch_keyset);
    const bool wasStandingIn = std::exchange(isStandingInForDevice, true);
    const auto restore = c10::make_scope_exit([&] { isStandingInForDevice = wasStandingIn; });
    operate();
    if (picked.defined() && picked.numel() != 0) {
      addPickedStretches(stretches_, op_.schema(), operands, static_cast<const char*>(picked.const_data_ptr()));
      operate();
    }
    std::optional<BorrowedState> borrowed;
    if (generator || op_.hasTag(at::Tag::nondeterministic_seeded))
      borrowed.emplace(generator ? *generator : Generator::defaultOf(device_.index()));
    runInAnyPrecision(op_, stack_);
    finishCollective(op_.schema(), stack_,
                     [&](IValue& value) { convert(value, [&](const Tensor& tensor) { return toDevice(tensor); }); });

    for (const auto& [onHost, own] : operands_) settle(own.first, own.second);
    const std::size_t results = op_.schema().returns().size();
    for (std::size_t i = 0; i < results; ++i)
      convert(torch::jit::peek(stack_, i, results), [&](const Tensor& tensor) { return toDevice(tensor); });
    if (!stretches_.empty()) operate();
    for (const auto& [to, from] : landings_) {
      if (to.numel() != 0)
        std::memcpy(heddle_bytes_of(to.storage().mutable_data()), from.storage().data(),
                    std::min(to.storage().nbytes(), from.storage().nbytes()));
    }
  }

 private:
  void operate() {
    const std::vector<HeddleStretch> all = std::exchange(stretches_, {});
    C10_CUDA_CHECK(
        heddle_operate(c10::cuda::getCurrentCUDAStream(), op_.schema().name().c_str(), all.data(), all.size()));
  }

  Tensor toHost(const Tensor& tensor, bool isWritten, bool isUsedWhole) {
    if (isUsedWhole && (tensor.is_cuda() || isPinned(tensor))) addStretches(stretches_, tensor, isWritten);
    if (!tensor.is_cuda()) return ofHost_.emplace_back(tensor);
    device_ = tensor.device();
    c10::Storage& bytes = storages_[tensor.storage().unsafeGetStorageImpl()];
    if (!bytes) {
      bytes = {c10::Storage::use_byte_size_t(), tensor.storage().nbytes(),
               c10::DataPtr(heddle_bytes_of(tensor.storage().mutable_data()), c10::kCPU), c10::GetCPUAllocator(), true};
    }
    Tensor view = viewOf(bytes, kOnHost, tensor);
    operands_[view.unsafeGetTensorImpl()] = {tensor, view};
    return view;
  }

  // The operator may have given an output another shape, and larger bytes of the host's.
  void settle(const Tensor& tensor, const Tensor& view) {
    const bool hasMoved = view.storage().data() != heddle_bytes_of(tensor.storage().mutable_data());
    if (!hasMoved && view.sizes() == tensor.sizes() && view.strides() == tensor.strides()) return;
    reshape(tensor, view.sizes(), view.strides(), view.storage_offset());
    addStretches(stretches_, tensor, true);
    if (hasMoved) landings_.emplace_back(tensor, view);
  }

  Tensor toDevice(const Tensor& result) {
    if (const auto own = operands_.find(result.unsafeGetTensorImpl()); own != operands_.end()) return own->second.first;
    if (std::ranges::any_of(ofHost_, [&](const Tensor& given) { return given.is_same(result); })) return result;
    TORCH_CHECK(result.layout() == c10::kStrided, "heddle's device has no sparse tensors, which ", op_.schema().name(),
                " makes");
    for (const auto& [onHost, own] : operands_) {
      if (result.is_alias_of(own.second)) return viewOf(own.first.storage(), kOnDevice, result);
    }
    Tensor made =
        viewOf({c10::Storage::use_byte_size_t(), result.storage().nbytes(), c10::GetAllocator(c10::kCUDA), true},
               kOnDevice, result);
    addStretches(stretches_, made, true);
    landings_.emplace_back(made, result);
    return made;
  }

  const c10::OperatorHandle& op_;
  torch::jit::Stack& stack_;
  c10::Device device_{c10::kCUDA, c10::cuda::current_device()};
  std::vector<HeddleStretch> stretches_;
  std::map<const c10::StorageImpl*, c10::Storage> storages_;
  std::map<const c10::TensorImpl*, std::pair<Tensor, Tensor>> operands_;  // each with its view for the host, by that
  std::vector<Tensor> ofHost_;                                            // the other operands
  std::vector<std::pair<Tensor, Tensor>> landings_;                       // results, and where the host has them
};

// As on a GPU, a copy of like to like is one of bytes. What is unset then stays so.
bool copyBytes(const Tensor& to, const Tensor& from) {
  if (!to.is_cuda() || to.device() != from.device() || to.dtype() != from.dtype() || to.sizes() != from.sizes() ||
      to.strides() != from.strides() || !to.is_non_overlapping_and_dense() || to.is_alias_of(from) ||
      to.is_conj() != from.is_conj() || to.is_neg() != from.is_neg() || from._is_zerotensor())
    return false;
  const c10::cuda::CUDAGuard guard(to.device());
  C10_CUDA_CHECK(cudaMemcpyAsync(to.mutable_data_ptr(), from.const_data_ptr(), to.nbytes(), cudaMemcpyDeviceToDevice,
                                 c10::cuda::getCurrentCUDAStream()));
  return true;
}

void runOnHost(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  TORCH_CHECK_NOT_IMPLEMENTED(schema.name().starts_with("aten::"), schema.name(), " has no kernel for CUDA");
  // The CPU's code for a view works on any device.
  if (makesView(schema) || schema.name() == "aten::is_set_to" ||
      (schema.name() == "aten::set_" && schema.overload_name() != "source_Storage_storage_offset" &&
       !schema.overload_name().empty()))
    return op.redispatchBoxed(kOnHost, stack);
  if (schema.name() == "aten::copy_" &&
      copyBytes(torch::jit::peek(*stack, 0, 3).toTensor(), torch::jit::peek(*stack, 1, 3).toTensor()))
    return torch::jit::drop(*stack, 2);

  const auto copyWaits = [&] {
    const Tensor& to = torch::jit::peek(*stack, 0, 3).toTensor();
    const Tensor& from = torch::jit::peek(*stack, 1, 3).toTensor();
    return to.is_cuda() != from.is_cuda() && (!stack->back().toBool() || (!to.is_cuda() && !isPinned(to)));
  };
  // As on a GPU, the host waits where it gets a value, or a size that depends on values.
  const bool waits = schema.name() == "aten::copy_"
                         ? copyWaits()
                         : op.hasTag(at::Tag::data_dependent_output) ||
                               (op.hasTag(at::Tag::dynamic_output_shape) && schema.name() != "aten::index");
  Call(op, *stack).run();
  if (waits) c10::cuda::getCurrentCUDAStream().synchronize();
}

Tensor empty(c10::IntArrayRef sizes, std::optional<c10::ScalarType> type, std::optional<c10::Layout> /*layout*/,
             std::optional<c10::Device> device, std::optional<bool> /*pinned*/,
             std::optional<c10::MemoryFormat> format) {
  const c10::cuda::OptionalCUDAGuard guard(device);
  return at::detail::empty_generic(sizes, c10::GetAllocator(c10::kCUDA), kOnDevice, c10::dtype_or_default(type),
                                   format);
}

Tensor emptyStrided(c10::IntArrayRef sizes, c10::IntArrayRef strides, std::optional<c10::ScalarType> type,
                    std::optional<c10::Layout> /*layout*/, std::optional<c10::Device> device,
                    std::optional<bool> /*pinned*/) {
  const c10::cuda::OptionalCUDAGuard guard(device);
  return at::detail::empty_strided_generic(sizes, strides, c10::GetAllocator(c10::kCUDA), kOnDevice,
                                           c10::dtype_or_default(type));
}

const Tensor& resize(const Tensor& tensor, c10::IntArrayRef sizes, std::optional<c10::MemoryFormat> format) {
  if (tensor.sizes() != sizes) reshape(tensor, sizes, c10::contiguous_strides(sizes), tensor.storage_offset());
  if (format) tensor.unsafeGetTensorImpl()->empty_tensor_restride(*format);
  return tensor;
}

Tensor& setStorage(Tensor& tensor, c10::Storage storage, std::int64_t offset, c10::IntArrayRef sizes,
                   c10::IntArrayRef strides) {
  tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(std::move(storage));
  reshape(tensor, sizes, strides.empty() ? c10::IntArrayRef(c10::contiguous_strides(sizes)) : strides, offset);
  return tensor;
}

Tensor& clear(Tensor& tensor) {
  return setStorage(tensor, {c10::Storage::use_byte_size_t(), 0, c10::GetAllocator(c10::kCUDA), true}, 0, {0}, {});
}

void recordStream(Tensor& tensor, c10::Stream stream) {
  c10::impl::getDeviceGuardImpl(c10::kCUDA)->recordDataPtrOnStream(tensor.storage().data_ptr(), stream);
}

void answerNo(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  torch::jit::drop(*stack, op.schema().arguments().size());
  stack->emplace_back(false);
}

// These have kernels for CUDA already, which need more of PyTorch's own. This key comes just before those.
void runCollective(const c10::OperatorHandle& op, c10::DispatchKeySet keys, torch::jit::Stack* stack) {
  if (keys.has(c10::DispatchKey::CUDA)) return Call(op, *stack).run();
  op.redispatchBoxed(keys.remove(c10::DispatchKey::BackendSelect), stack);
}

TORCH_LIBRARY_IMPL(c10d, BackendSelect, library) {
  for (const char* name : kCollectives) library.impl(name, torch::CppFunction::makeFromBoxedFunction<runCollective>());
}

TORCH_LIBRARY_IMPL(_, CUDA, library) { library.fallback(torch::CppFunction::makeFromBoxedFunction<runOnHost>()); }

TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", emptyStrided);
  library.impl("resize_", resize);
  library.impl("set_.source_Storage_storage_offset", setStorage);
  library.impl("set_", clear);
  library.impl("record_stream", recordStream);
  for (const char* name :
       {"_use_cudnn_ctc_loss", "_use_cudnn_ctc_loss.Tensor", "_use_miopen_ctc_loss", "_use_miopen_ctc_loss.Tensor"})
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<answerNo>());
  // These have code for all devices, which looks for PyTorch's own CUDA kernels.
  for (const char* name : {"copy_", "convolution", "convolution_backward", "_convolution", "native_group_norm",
                           "repeat_interleave.Tensor"})
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<runOnHost>());
}

}  // namespace
