// Surface reads and writes. The first coordinate counts bytes.
#pragma once

#define __HEDDLE_SURFACE(name, y, z, parameters, ...)                                              \
  template <class T>                                                                               \
  __HEDDLE_DEVICE T name##read(cudaSurfaceObject_t surface, __HEDDLE_LIST parameters,              \
                               cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {              \
    const void* place = __heddle_sim_surface(__heddle_site(), surface, x, y, z, sizeof(T), mode);  \
    return place != nullptr ? *static_cast<const T*>(place) : T();                                 \
  }                                                                                                \
  template <class T>                                                                               \
  __HEDDLE_DEVICE void name##read(T* out, cudaSurfaceObject_t surface, __HEDDLE_LIST parameters,   \
                                  cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {           \
    *out = name##read<T>(surface, __VA_ARGS__, mode);                                              \
  }                                                                                                \
  template <class T>                                                                               \
  __HEDDLE_DEVICE void name##write(T value, cudaSurfaceObject_t surface, __HEDDLE_LIST parameters, \
                                   cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {          \
    if (void* place = __heddle_sim_surface(__heddle_site(), surface, x, y, z, sizeof(T), mode))    \
      *static_cast<T*>(place) = value;                                                             \
  }
__HEDDLE_SURFACE(surf1D, 0, 0, (int x), x)
__HEDDLE_SURFACE(surf2D, y, 0, (int x, int y), x, y)
__HEDDLE_SURFACE(surf3D, y, z, (int x, int y, int z), x, y, z)
__HEDDLE_SURFACE(surf1DLayered, 0, layer, (int x, int layer), x, layer)
__HEDDLE_SURFACE(surf2DLayered, y, layer, (int x, int y, int layer), x, y, layer)
__HEDDLE_SURFACE(surfCubemap, y, face, (int x, int y, int face), x, y, face)
__HEDDLE_SURFACE(surfCubemapLayered, y, face, (int x, int y, int face), x, y, face)
