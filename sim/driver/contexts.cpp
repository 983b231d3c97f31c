#include "driver/contexts.h"

#include "driver/modules.h"

namespace heddle::driver {
namespace {

constexpr Address kFirstCreated = 64;

struct Contexts {
  std::map<Address, Context> byHandle;
  Address next = kFirstCreated;
};

std::map<Address, Context>& contexts() { return programsDevice().execution().part<Contexts>().byHandle; }

bool isPrimary(CUcontext handle) { return addressOf(handle) < kFirstCreated; }

CUcontext topOfStack() {
  const std::vector<Address>& stack = hostThread().contexts;
  return stack.empty() ? nullptr : pointerTo<CUctx_st>(stack.back());
}

cudaError_t followStack() {
  if (const Context* context = currentContext()) hostThread().device = context->device;
  return cudaSuccess;
}

// A null handle means the current context.
template <class Body>
[[gnu::always_inline]] inline cudaError_t withContext(CUcontext handle, Body body) {
  return query([&](const Call& call) {
    Context* context = handle != nullptr ? contextFor(handle) : currentContext();
    if (context != nullptr) return body(call, *context);
    return handle != nullptr ? cudaErrorContextIsDestroyed : cudaErrorDeviceUninitialized;
  });
}

template <class Body>
[[gnu::always_inline]] inline cudaError_t withPrimary(int device, Body body) {
  return query([&](const Call& call) {
    return call.hasDevice(device) ? body(call, *contextFor(pointerTo<CUctx_st>(primaryContextOf(device))))
                                  : cudaErrorInvalidDevice;
  });
}

bool isHeldByRuntime(const Call& call, const Context& primary) {
  return (call.device.execution().devicesOfRuntime >> primary.device & 1) != 0;
}

// It waits for the device, and mends it after a fault.
void clear(const Call& call, Context& context) {
  call.drain(context.device);
  for (void* pointer : std::exchange(context.allocations, {})) {
    if (Allocation* allocation = call.device.allocations().startingAt(addressOf(pointer))) {
      allocation->freedAt = call.stack();
      call.device.allocations().release(*allocation);
    }
  }
  for (CUmodule module : std::exchange(context.modules, {})) unload(call, module);
  recover(call.device, context.device);
}

cudaError_t create(CUcontext* handle, unsigned flags, int device) {
  return withPrimary(device, [&](const Call& call, const Context& primary) {
    Address& next = call.device.execution().part<Contexts>().next;
    if (handle == nullptr || flags > CU_CTX_FLAGS_MASK || !isSchedule(flags)) return cudaErrorInvalidValue;
    contexts()[next] = {primary.device, flags, 1};
    hostThread().contexts.push_back(next);
    *handle = pointerTo<CUctx_st>(next++);
    return followStack();
  });
}

cudaError_t createWith(CUcontext* handle, bool hasParts, unsigned flags, int device) {
  if (hasParts) refuse("cannot simulate a context that has only a part of its device, which the program creates");
  return create(handle, flags, device);
}

cudaError_t destroy(CUcontext handle) {
  if (isPrimary(handle)) return handle == nullptr ? cudaErrorInvalidValue : cudaErrorDeviceUninitialized;
  return withContext(handle, [&](const Call& call, Context& context) {
    clear(call, context);
    Execution& execution = call.device.execution();
    execution.streams.removeIf([&](const Stream& stream) { return stream.context == addressOf(handle); });
    execution.events.removeIf([&](const Event& event) { return event.context == addressOf(handle); });
    execution.limits.erase(addressOf(handle));
    contexts().erase(addressOf(handle));
    if (topOfStack() == handle) hostThread().contexts.pop_back();
    return followStack();
  });
}

cudaError_t push(CUcontext handle) {
  if (handle == nullptr) return cudaErrorInvalidValue;
  return withContext(
      handle, [&](const Call&, Context&) { return hostThread().contexts.push_back(addressOf(handle)), followStack(); });
}

cudaError_t pop(CUcontext* handle) {
  return query([&](const Call&) {
    if (topOfStack() == nullptr) return cudaErrorDeviceUninitialized;
    give(handle, topOfStack());
    hostThread().contexts.pop_back();
    return followStack();
  });
}

cudaError_t setCurrent(CUcontext handle) {
  if (handle != nullptr && deviceOf(handle) < 0) return cudaErrorContextIsDestroyed;
  pop(nullptr);
  return handle != nullptr ? push(handle) : cudaSuccess;
}

cudaError_t synchronise(CUcontext handle) {
  return withContext(handle, [](const Call&, const Context& context) {
    const OnDevice own(context.device);
    return cudaDeviceSynchronize();
  });
}

cudaError_t giveDevice(int* device, CUcontext handle) {
  return withContext(handle, [&](const Call&, const Context& context) { return give(device, context.device); });
}

cudaError_t giveContextOfStream(cudaStream_t stream, CUcontext* handle, void** greenContext) {
  give(greenContext, nullptr);
  return query([&](const Call& call) {
    const Stream* own = call.stream(stream);
    if (own == nullptr) return cudaErrorInvalidResourceHandle;
    const bool isImplicit = addressOf(stream) <= addressOf(cudaStreamPerThread);
    if (isImplicit && currentContext() == nullptr) return cudaErrorDeviceUninitialized;
    return give(handle, isImplicit ? topOfStack() : pointerTo<CUctx_st>(own->context));
  });
}

}  // namespace

Context* contextFor(CUcontext handle) {
  const Address device = addressOf(handle) - primaryContextOf(0);
  if (device < programsDevice().run().machine.devices)
    contexts().try_emplace(addressOf(handle), Context{static_cast<std::uint32_t>(device)});
  const auto known = contexts().find(addressOf(handle));
  return known != contexts().end() ? &known->second : nullptr;
}

Context* currentContext() { return contextFor(topOfStack()); }

CUcontext ownerOf(const Allocation& allocation) {
  for (const auto& [handle, context] : contexts()) {
    if (context.allocations.contains(pointerTo(allocation.base))) return pointerTo<CUctx_st>(handle);
  }
  return pointerTo<CUctx_st>(primaryContextOf(allocation.device));
}

int deviceOf(CUcontext handle) {
  int device = -1;
  if (handle != nullptr) giveDevice(&device, handle);
  return device;
}

HEDDLE_DRIVER(DevicePrimaryCtxRetain, kInit, [](CUcontext* handle, int device) {
  return withPrimary(device, [&](const Call&, Context& primary) {
    primary.references += handle != nullptr ? 1 : 0;
    return give(handle, pointerTo<CUctx_st>(primaryContextOf(device)));
  });
})
HEDDLE_DRIVER(DevicePrimaryCtxRelease, kInit, [](int device) {
  return withPrimary(device, [&](const Call& call, Context& primary) {
    if (primary.references == 0) return require(isHeldByRuntime(call, primary), cudaErrorDeviceUninitialized);
    if (--primary.references == 0 && !isHeldByRuntime(call, primary)) clear(call, primary);
    return cudaSuccess;
  });
})
HEDDLE_DRIVER(DevicePrimaryCtxReset, kInit, [](int device) {
  return withPrimary(device, [&](const Call& call, Context& primary) {
    const OnDevice own(primary.device);
    clear(call, primary);
    // The device's other contexts must keep what they have.
    const auto isOther = [&](const auto& entry) {
      return entry.first >= kFirstCreated && entry.second.device == primary.device;
    };
    return std::ranges::any_of(contexts(), isOther) ? cudaSuccess : cudaDeviceReset();
  });
})
HEDDLE_DRIVER(DevicePrimaryCtxSetFlags, kInit, [](int device, unsigned flags) {
  return withPrimary(device, [&](const Call&, Context& primary) {
    return flags <= CU_CTX_FLAGS_MASK ? give(&primary.flags, flags) : cudaErrorInvalidValue;
  });
})
HEDDLE_DRIVER(DevicePrimaryCtxGetState, kInit, [](int device, unsigned* flags, int* active) {
  return withPrimary(device, [&](const Call& call, const Context& primary) {
    give(flags, primary.flags);
    return give(active, primary.references != 0 || isHeldByRuntime(call, primary));
  });
})

HEDDLE_DRIVER(CtxCreate, kInit, create)
HEDDLE_DRIVER(CtxCreate_v3, kInit, [](CUcontext* handle, void*, int parts, unsigned flags, int device) {
  return createWith(handle, parts != 0, flags, device);
})
HEDDLE_DRIVER(CtxCreate_v4, kInit, [](CUcontext* handle, CUctxCreateParams* parts, unsigned flags, int device) {
  return createWith(handle, parts != nullptr && (parts->numExecAffinityParams != 0 || parts->cigParams != nullptr),
                    flags, device);
})
HEDDLE_DRIVER(CtxDestroy, kInit, destroy)
HEDDLE_DRIVER(CtxAttach, kContext, [](CUcontext* handle, unsigned flags) {
  if (flags != 0) return cudaErrorInvalidValue;
  return withContext(nullptr,
                     [&](const Call&, Context& context) { return ++context.references, give(handle, topOfStack()); });
})
HEDDLE_DRIVER(CtxDetach, kContext, [](CUcontext handle) {
  if (handle == nullptr) return cudaErrorDeviceUninitialized;
  return withContext(handle, [&](const Call&, Context& context) {
    return context.references > 1 ? give(&context.references, context.references - 1) : destroy(handle);
  });
})
HEDDLE_DRIVER(CtxPushCurrent, kInit, push)
HEDDLE_DRIVER(CtxPopCurrent, kInit, pop)
HEDDLE_DRIVER(CtxSetCurrent, kInit, setCurrent)
HEDDLE_DRIVER(CtxGetCurrent, kInit, [](CUcontext* handle) { return give(handle, topOfStack()); })
HEDDLE_DRIVER(CtxGetDevice, kContext, [](int* device) { return giveDevice(device, nullptr); })
HEDDLE_DRIVER(CtxGetDevice_v2, kInit, giveDevice)
HEDDLE_DRIVER(CtxSynchronize, kContext, cudaDeviceSynchronize)
HEDDLE_DRIVER(CtxSynchronize_v2, kInit, synchronise)
HEDDLE_DRIVER(CtxGetFlags, kContext, [](unsigned* flags) {
  return withContext(nullptr, [&](const Call&, const Context& context) { return give(flags, context.flags); });
})
HEDDLE_DRIVER(CtxSetFlags, kContext, [](unsigned flags) {
  return withContext(nullptr, [&](const Call&, Context& context) { return give(&context.flags, flags); });
})
HEDDLE_DRIVER(CtxGetId, kInit, [](CUcontext handle, unsigned long long* id) {
  return withContext(handle, [&](const Call&, const Context&) {
    return give(id, addressOf(handle != nullptr ? handle : topOfStack()));
  });
})
HEDDLE_DRIVER(CtxGetApiVersion, kInit, [](CUcontext handle, unsigned* version) {
  return withContext(handle, [&](const Call&, const Context&) { return give(version, 3020); });
})
HEDDLE_DRIVER(CtxGetLimit, kContext, cudaDeviceGetLimit)
HEDDLE_DRIVER(CtxSetLimit, kContext, cudaDeviceSetLimit)
HEDDLE_DRIVER(CtxGetCacheConfig, kContext, cudaDeviceGetCacheConfig)
HEDDLE_DRIVER(CtxSetCacheConfig, kContext, cudaDeviceSetCacheConfig)
HEDDLE_DRIVER(CtxGetSharedMemConfig, kContext, cudaDeviceGetSharedMemConfig)
HEDDLE_DRIVER(CtxSetSharedMemConfig, kContext, cudaDeviceSetSharedMemConfig)
HEDDLE_DRIVER(CtxGetStreamPriorityRange, kContext, cudaDeviceGetStreamPriorityRange)
HEDDLE_TWIN(CtxResetPersistingL2Cache)
HEDDLE_DRIVER(CtxEnablePeerAccess, kContext, [](CUcontext peer, unsigned flags) {
  return deviceOf(peer) < 0 ? cudaErrorDeviceUninitialized : cudaDeviceEnablePeerAccess(deviceOf(peer), flags);
})
HEDDLE_DRIVER(CtxDisablePeerAccess, kContext, [](CUcontext peer) {
  return deviceOf(peer) < 0 ? cudaErrorDeviceUninitialized : cudaDeviceDisablePeerAccess(deviceOf(peer));
})
HEDDLE_DRIVER(StreamGetCtx, kInit,
              [](cudaStream_t stream, CUcontext* handle) { return giveContextOfStream(stream, handle, nullptr); })
HEDDLE_DRIVER(StreamGetCtx_v2, kInit, giveContextOfStream)

}  // namespace heddle::driver
