// Channel descriptions by type, and texture fetches.
#pragma once

namespace __heddle {
// A texel's component type and count.
template <class T, class = void>
struct Texel {
  typedef T Component;
};
template <class T>
struct Texel<T, decltype(void(T().x))> {
  typedef decltype(T().x) Component;
};
}  // namespace __heddle

template <class T>
static inline cudaChannelFormatDesc cudaCreateChannelDesc() {
  typedef typename __heddle::Texel<T>::Component Component;
  const int bits = 8 * sizeof(Component);
  const int count = sizeof(T) / sizeof(Component);
  const cudaChannelFormatKind kind = Component(0.5) != Component(0) ? cudaChannelFormatKindFloat
                                     : Component(-1) < Component(0) ? cudaChannelFormatKindSigned
                                                                    : cudaChannelFormatKindUnsigned;
  return cudaCreateChannelDesc(bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0, kind);
}

static inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
  return cudaCreateChannelDesc(16, 0, 0, 0, cudaChannelFormatKindFloat);
}
static inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() {
  return cudaCreateChannelDesc(16, 16, 0, 0, cudaChannelFormatKindFloat);
}
static inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() {
  return cudaCreateChannelDesc(16, 16, 16, 16, cudaChannelFormatKindFloat);
}

#ifdef __CUDA__
namespace __heddle {
template <class T>
__HEDDLE_DEVICE T fetch(cudaTextureObject_t texture, Fetch kind, double x, double y = 0, double z = 0) {
  typedef typename Texel<T>::Component Component;
  __heddle_sim_texture(__heddle_site(), texture, kind, x, y, z);
  const unsigned words[] = {__heddle_sim_texel(0), __heddle_sim_texel(1), __heddle_sim_texel(2), __heddle_sim_texel(3)};
  Component components[4];
  __builtin_memcpy(&components[0], &words[0], sizeof(Component));
  __builtin_memcpy(&components[1], &words[1], sizeof(Component));
  __builtin_memcpy(&components[2], &words[2], sizeof(Component));
  __builtin_memcpy(&components[3], &words[3], sizeof(Component));
  T texel;
  __builtin_memcpy(&texel, components, sizeof texel);
  return texel;
}
}  // namespace __heddle

#define __HEDDLE_LIST(...) __VA_ARGS__
#define __HEDDLE_FETCH(name, kind, parameters, ...)                                          \
  template <class T>                                                                         \
  __HEDDLE_DEVICE T name(cudaTextureObject_t texture, __HEDDLE_LIST parameters) {            \
    return __heddle::fetch<T>(texture, __heddle::Fetch::kind, __VA_ARGS__);                  \
  }                                                                                          \
  template <class T>                                                                         \
  __HEDDLE_DEVICE void name(T* out, cudaTextureObject_t texture, __HEDDLE_LIST parameters) { \
    *out = name<T>(texture, __VA_ARGS__);                                                    \
  }
__HEDDLE_FETCH(tex1Dfetch, Linear, (int x), x)
__HEDDLE_FETCH(tex1D, Plain1D, (float x), x)
__HEDDLE_FETCH(tex2D, Plain2D, (float x, float y), x, y)
template <class T>
__HEDDLE_DEVICE T tex2Dgather(cudaTextureObject_t texture, float x, float y, int component = 0) {
  return __heddle::fetch<T>(texture, __heddle::Fetch::Gather2D, x, y, component);
}
__HEDDLE_FETCH(tex3D, Plain3D, (float x, float y, float z), x, y, z)
__HEDDLE_FETCH(tex1DLayered, Layered1D, (float x, int layer), x, layer)
__HEDDLE_FETCH(tex2DLayered, Layered2D, (float x, float y, int layer), x, y, layer)

// The longest of the coordinates chooses the face, and each face is a layer.
template <class T>
__HEDDLE_DEVICE T texCubemapLayered(cudaTextureObject_t texture, float x, float y, float z, int layer) {
  const int axis = fabsf(x) > fabsf(y) && fabsf(x) > fabsf(z) ? 0 : fabsf(y) > fabsf(z) ? 1 : 2;
  const float along = axis == 0 ? x : axis == 1 ? y : z;
  const float s = axis == 0 ? -z / x : axis == 1 ? x / fabsf(y) : x / z, t = axis == 1 ? z / y : -y / fabsf(along);
  return __heddle::fetch<T>(texture, __heddle::Fetch::Cubemap, (s + 1) / 2, (t + 1) / 2,
                            6 * layer + 2 * axis + (along < 0));
}
template <class T>
__HEDDLE_DEVICE T texCubemap(cudaTextureObject_t texture, float x, float y, float z) {
  return texCubemapLayered<T>(texture, x, y, z, 0);
}

#include "surfaces.h"
#endif
