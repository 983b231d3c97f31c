// An array in device memory that frees itself. It also builds with nvcc.
#pragma once
#include <cuda_runtime.h>

#include <initializer_list>
#include <stdexcept>
#include <utility>
#include <vector>

namespace heddle {

template <class T>
class Buffer {
 public:
  // Uninitialised, as from cudaMalloc.
  explicit Buffer(std::size_t count) : size_(count) {
    if (cudaMalloc(&data_, count * sizeof(T)) == cudaErrorMemoryAllocation) throw std::bad_alloc();
  }
  Buffer(const std::vector<T>& values) : Buffer(values.size()) {
    write(values);
  }  // NOLINT(google-explicit-constructor)
  Buffer(std::size_t count, const T& value) : Buffer(std::vector<T>(count, value)) {}
  Buffer(std::initializer_list<T> values) : Buffer(std::vector<T>(values)) {}
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(offset_, other.offset_);
    return *this;
  }
  ~Buffer() { cudaFree(data_); }

  // It begins so many elements past an aligned address.
  static Buffer atOffset(std::size_t offset, const std::vector<T>& values) {
    Buffer buffer(offset + values.size());
    buffer.offset_ = offset;
    buffer.size_ = values.size();
    buffer.write(values);
    return buffer;
  }

  T* get() const { return data_ + offset_; }
  std::size_t size() const { return size_; }

  // These wait for the work in the default stream.
  std::vector<T> read() const {
    std::vector<T> values(size_);
    cudaMemcpy(values.data(), get(), size_ * sizeof(T), cudaMemcpyDeviceToHost);
    return values;
  }
  void write(const std::vector<T>& values) {
    if (values.size() != size_)
      throw std::length_error("heddle::Buffer::write needs as many values as the buffer holds");
    cudaMemcpy(get(), values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice);
  }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t offset_ = 0;
};

}  // namespace heddle
