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
  const auto run = [=] { callback(stream, programsDevice().state().stickyError, data); };
  return api([&](const Call& call) {
    if (const cudaError_t error = call.mayNotBeCaptured(stream)) return error;
    return callback != nullptr && flags == 0 ? call.enqueue(stream, {"host function", {}, run, cudaGraphNodeTypeHost})
                                             : cudaErrorInvalidValue;
  });
}
