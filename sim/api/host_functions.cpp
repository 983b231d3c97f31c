// Host functions in streams.
#include "api/api.h"

using namespace heddle;

Work heddle::hostWork(cudaHostNodeParams host) {
  return {"host function", {}, [=] { host.fn(host.userData); }, cudaGraphNodeTypeHost, host};
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api([&](const Call& call) {
    return function != nullptr ? call.enqueue(stream, hostWork({function, data})) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  return api([&](const Call& call) {
    const Stream* target = call.stream(stream);
    if (target == nullptr) return cudaErrorInvalidResourceHandle;
    const auto run = [=, own = target->device] {
      callback(stream, programsDevice().execution().devices[own].stickyError, data);
    };
    if (const cudaError_t error = call.mayNotBeCaptured(stream)) return error;
    return callback != nullptr && flags == 0 ? call.enqueue(stream, {"host function", {}, run, cudaGraphNodeTypeHost})
                                             : cudaErrorInvalidValue;
  });
}
