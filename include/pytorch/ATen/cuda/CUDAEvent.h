// An event that is made when it is first recorded.
#pragma once
#include <ATen/cuda/CUDAContext.h>

#include <memory>

namespace c10::cuda {

class CUDAEvent {
 public:
  CUDAEvent(unsigned flags = cudaEventDisableTiming) : flags_(flags) {}

  operator cudaEvent_t() const { return event(); }
  cudaEvent_t event() const { return event_.get(); }
  bool isCreated() const { return event_ != nullptr; }

  void record(const CUDAStream& stream = getCurrentCUDAStream()) {
    const CUDAGuard guard(stream.device());
    cudaEvent_t made = nullptr;
    if (!isCreated()) C10_CUDA_CHECK(cudaEventCreateWithFlags(&made, flags_)), event_.reset(made);
    C10_CUDA_CHECK(cudaEventRecord(event(), stream));
  }
  void recordOnce(const CUDAStream& stream) {
    if (!isCreated()) record(stream);
  }
  void block(const CUDAStream& stream) const {
    if (isCreated()) C10_CUDA_CHECK(cudaStreamWaitEvent(stream, event()));
  }
  void synchronize() const {
    if (isCreated()) C10_CUDA_CHECK(cudaEventSynchronize(event()));
  }
  bool query() const { return !isCreated() || cudaEventQuery(event()) != cudaErrorNotReady; }
  float elapsed_time(const CUDAEvent& end) const {
    float milliseconds = 0;
    C10_CUDA_CHECK(cudaEventElapsedTime(&milliseconds, event(), end));
    return milliseconds;
  }

 private:
  unsigned flags_;
  std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> event_{nullptr, cudaEventDestroy};
};

}  // namespace c10::cuda
