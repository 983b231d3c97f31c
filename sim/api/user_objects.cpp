// The program's own objects, whose lifetimes follow those of graphs.
#include "api/graphs.h"

using namespace heddle;

namespace {

void release(UserObject& object, unsigned count) {
  if ((object.references -= count) == 0) object.destructor.fn(object.destructor.userData);
}

template <class Body>
cudaError_t withObject(cudaUserObject_t handle, unsigned count, Body body) {
  return api([&](const Call& call) {
    const std::shared_ptr<UserObject> object = call.device.execution().userObjects.find(handle);
    return object && object->references != 0 && count != 0 && count <= INT_MAX ? body(object) : cudaErrorInvalidValue;
  });
}

}  // namespace

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy, unsigned count,
                                 unsigned flags) {
  return api([&](const Call& call) {
    if (destroy == nullptr || count == 0 || count > INT_MAX || flags != cudaUserObjectNoDestructorSync)
      return cudaErrorInvalidValue;
    return give(object, call.device.execution().userObjects.add<cudaUserObject_t>(
                            std::make_shared<UserObject>(UserObject{{destroy, data}, count})));
  });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count) {
  return withObject(object, count, [&](const auto& own) { return own->references += count, cudaSuccess; });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  return withObject(object, count, [&](const auto& own) {
    return count <= own->references ? (release(*own, count), cudaSuccess) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags) {
  return withGraph(graph, [&](const Call&, Graph& holder) {
    return withObject(object, count, [&](const auto& own) {
      if (flags > cudaGraphUserObjectMove) return cudaErrorInvalidValue;
      if (flags != cudaGraphUserObjectMove) own->references += count;
      for (unsigned i = 0; i < count; ++i)
        holder.references.emplace(object, std::shared_ptr<void>(nullptr, [own](void*) { release(*own, 1); }));
      return cudaSuccess;
    });
  });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
  return withGraph(graph, [&](const Call&, Graph& holder) {
    if (count == 0 || holder.references.count(object) < count) return cudaErrorInvalidValue;
    for (unsigned i = 0; i < count; ++i) holder.references.extract(object);
    return cudaSuccess;
  });
}
