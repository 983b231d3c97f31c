// Streams, events and captures.
#include "driver/entry.h"

namespace heddle::driver {

HEDDLE_DRIVER(StreamCreate, kContext, cudaStreamCreateWithFlags)
HEDDLE_TWIN(StreamCreateWithPriority)
HEDDLE_ANYWHERE(StreamDestroy)
// A default stream is the current context's.
template <auto Twin>
static cudaError_t askOfStream(cudaStream_t stream) {
  const Entry entry(addressOf(stream) <= addressOf(cudaStreamPerThread) ? kContext : kInit);
  return entry.lacks != cudaSuccess ? entry.lacks : Twin(stream);
}

HEDDLE_DRIVER(StreamQuery, kInit, askOfStream<cudaStreamQuery>)
HEDDLE_DRIVER(StreamSynchronize, kInit, askOfStream<cudaStreamSynchronize>)
HEDDLE_ANYWHERE(StreamWaitEvent)
HEDDLE_ANYWHERE(StreamAddCallback)
HEDDLE_ANYWHERE(LaunchHostFunc)
HEDDLE_ANYWHERE(StreamGetFlags)
HEDDLE_ANYWHERE(StreamGetPriority)
HEDDLE_ANYWHERE(StreamGetId)
HEDDLE_ANYWHERE(StreamGetDevice)
HEDDLE_ANYWHERE(StreamCopyAttributes)
HEDDLE_ANYWHERE(StreamGetAttribute)
HEDDLE_ANYWHERE(StreamSetAttribute)

HEDDLE_DRIVER(EventCreate, kContext, cudaEventCreateWithFlags)
HEDDLE_ANYWHERE(EventDestroy)
HEDDLE_ANYWHERE(EventRecord)
HEDDLE_ANYWHERE(EventRecordWithFlags)
HEDDLE_ANYWHERE(EventQuery)
HEDDLE_ANYWHERE(EventSynchronize)
HEDDLE_ANYWHERE(EventElapsedTime)

HEDDLE_DRIVER(StreamBeginCapture_v2, kInit, cudaStreamBeginCapture)
HEDDLE_ANYWHERE(StreamBeginCaptureToGraph)
HEDDLE_ANYWHERE(StreamEndCapture)
HEDDLE_ANYWHERE(StreamIsCapturing)
HEDDLE_ANYWHERE(ThreadExchangeStreamCaptureMode)
HEDDLE_DRIVER(StreamGetCaptureInfo_v3, kInit, cudaStreamGetCaptureInfo)
HEDDLE_DRIVER(StreamGetCaptureInfo_v2, kInit,
              [](cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id, cudaGraph_t* graph,
                 const cudaGraphNode_t** after, std::size_t* count) {
                return cudaStreamGetCaptureInfo(stream, status, id, graph, after, nullptr, count);
              })
HEDDLE_DRIVER(StreamUpdateCaptureDependencies_v2, kInit, cudaStreamUpdateCaptureDependencies)
HEDDLE_DRIVER(StreamUpdateCaptureDependencies, kInit,
              [](cudaStream_t stream, cudaGraphNode_t* after, std::size_t count, unsigned flags) {
                return cudaStreamUpdateCaptureDependencies(stream, after, nullptr, count, flags);
              })

}  // namespace heddle::driver
