// One device's access to another's memory. Every pair can have it, with atomics.
#include "api/api.h"

using namespace heddle;

namespace {

cudaError_t setPeerAccess(int peer, bool wanted) {
  return api([&](const Call& call) {
    const std::uint32_t own = hostThread().device;
    if (!call.hasDevice(peer)) return cudaErrorInvalidDevice;
    if (std::cmp_equal(peer, own)) return wanted ? cudaErrorPeerAccessUnsupported : cudaErrorPeerAccessNotEnabled;
    // Kernels that have been launched keep the access that they had then.
    std::uint32_t& peers = call.device.execution().devices[own].peers;
    if (((peers >> peer & 1) != 0) == wanted)
      return wanted ? cudaErrorPeerAccessAlreadyEnabled : cudaErrorPeerAccessNotEnabled;
    peers ^= 1U << peer;
    return cudaSuccess;
  });
}

}  // namespace

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return query([&](const Call& call) {
    return call.hasDevice(device) && call.hasDevice(peer) ? give(can, device != peer) : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return flags == 0 ? setPeerAccess(peer, true) : refuseWith(cudaErrorInvalidValue);
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) { return setPeerAccess(peer, false); }

cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int from, int to) {
  return query([&](const Call& call) {
    if (!call.hasDevice(from) || !call.hasDevice(to) || from == to) return cudaErrorInvalidDevice;
    return give(value,
                attribute >= cudaDevP2PAttrAccessSupported && attribute <= cudaDevP2PAttrCudaArrayAccessSupported);
  });
}
