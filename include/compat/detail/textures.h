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

template <cudaChannelFormatKind Kind>
static inline cudaChannelFormatDesc cudaCreateChannelDesc() {
  const int index = Kind - cudaChannelFormatKindUnsignedNormalized8X1, bits = index / 3 % 2 != 0 ? 16 : 8;
  return cudaCreateChannelDesc(bits, index % 3 > 0 ? bits : 0, index % 3 > 1 ? bits : 0, index % 3 > 1 ? bits : 0,
                               Kind);
}

static inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
  return cudaCreateChannelDesc(16, 0, 0, 0, cudaChannelFormatKindFloat);
}
static inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return cudaCreateChannelDescHalf(); }
static inline cudaChannelFormatDesc cudaCreateChannelDescNV12() {
  return cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindNV12);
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
__HEDDLE_DEVICE T fetch(cudaTextureObject_t texture, Fetch kind, double level, double x, double y = 0, double z = 0) {
  typedef typename Texel<T>::Component Component;
  __heddle_sim_texture(__heddle_site(), texture, kind, x, y, z, level);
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

// The longest of the coordinates chooses the face, and each face is a layer.
template <class T>
__HEDDLE_DEVICE T fetchFace(cudaTextureObject_t texture, Fetch kind, double level, float x, float y, float z,
                            int layer = 0) {
  const int axis = fabsf(x) > fabsf(y) && fabsf(x) > fabsf(z) ? 0 : fabsf(y) > fabsf(z) ? 1 : 2;
  const float along = axis == 0 ? x : axis == 1 ? y : z;
  const float s = axis == 0 ? -z / x : axis == 1 ? x / fabsf(y) : x / z, t = axis == 1 ? z / y : -y / fabsf(along);
  return fetch<T>(texture, kind, level, (s + 1) / 2, (t + 1) / 2, 6 * layer + 2 * axis + (along < 0));
}

struct CubeGradient {
  __device__ CubeGradient(float4) {}
};
__HEDDLE_DEVICE float levelFor(cudaTextureObject_t, CubeGradient) {
  __heddle_sim_refuse(__heddle_site(), "a cubemap's fetch by gradients");
}
__HEDDLE_DEVICE float levelFor(cudaTextureObject_t texture, float step) {
  return __heddle_sim_texture_level(texture, step, 0, 0);
}
__HEDDLE_DEVICE float levelFor(cudaTextureObject_t texture, float2 step) {
  return __heddle_sim_texture_level(texture, step.x, step.y, 0);
}
__HEDDLE_DEVICE float levelFor(cudaTextureObject_t texture, float4 step) {
  return __heddle_sim_texture_level(texture, step.x, step.y, step.z);
}
}  // namespace __heddle

// clang-format off
#define __HEDDLE_FORMS(name, body, parameters, ...) \
  template <class T> __HEDDLE_DEVICE T name(cudaTextureObject_t texture, __HEDDLE_LIST parameters) { return body; } \
  template <class T> __HEDDLE_DEVICE void name(T* out, cudaTextureObject_t texture, __HEDDLE_LIST parameters) { *out = name<T>(texture, __VA_ARGS__); }
// A fetch from a mipmap's first level, from a given one, and from the one that suits the gradients.
#define __HEDDLE_FETCH(name, function, kind, Gradient, parameters, ...) \
  __HEDDLE_FORMS(name##Lod, __heddle::function<T>(texture, __heddle::Fetch::kind, level, __VA_ARGS__), (__HEDDLE_LIST parameters, float level), __VA_ARGS__, level) \
  __HEDDLE_FORMS(name, name##Lod<T>(texture, __VA_ARGS__, 0), parameters, __VA_ARGS__) \
  __HEDDLE_FORMS(name##Grad, name##Lod<T>(texture, __VA_ARGS__, fmaxf(__heddle::levelFor(texture, dx), __heddle::levelFor(texture, dy))), \
                 (__HEDDLE_LIST parameters, Gradient dx, Gradient dy), __VA_ARGS__, dx, dy)
__HEDDLE_FORMS(tex1Dfetch, __heddle::fetch<T>(texture, __heddle::Fetch::Linear, 0, x), (int x), x)
__HEDDLE_FORMS(tex2Dgather, __heddle::fetch<T>(texture, __heddle::Fetch::Gather2D, 0, x, y, component), (float x, float y, int component = 0), x, y, component)
__HEDDLE_FETCH(tex1D, fetch, Plain1D, float, (float x), x)
__HEDDLE_FETCH(tex2D, fetch, Plain2D, float2, (float x, float y), x, y)
__HEDDLE_FETCH(tex3D, fetch, Plain3D, float4, (float x, float y, float z), x, y, z)
__HEDDLE_FETCH(tex1DLayered, fetch, Layered1D, float, (float x, int layer), x, layer)
__HEDDLE_FETCH(tex2DLayered, fetch, Layered2D, float2, (float x, float y, int layer), x, y, layer)
__HEDDLE_FETCH(texCubemap, fetchFace, Cubemap, __heddle::CubeGradient, (float x, float y, float z), x, y, z)
__HEDDLE_FETCH(texCubemapLayered, fetchFace, Cubemap, __heddle::CubeGradient, (float x, float y, float z, int layer), x, y, z, layer)
// clang-format on

#include "surfaces.h"
#endif
