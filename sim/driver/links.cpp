// The driver's linker, and nvJitLink. A link only gathers its parts, which are compiled together.
#include <nvJitLink.h>

#include <regex>

#include "driver/loading.h"
#include "driver/modules.h"
#include "driver/outputs.h"

using namespace heddle;
using namespace heddle::driver;

struct nvJitLink {
  bool complete() {
    query([&](const Call& call) {
      image = parts.linked();
      const Compiled compiled = compile(call.device, image);
      errors = compiled.errors;
      if (compiled.library.empty()) image.clear();
      return cudaSuccess;
    });
    return !image.empty();
  }

  Parts parts;
  std::string image;
  std::string errors;
};

// A program may keep its options' names only for the call, and must keep their values.
struct CUlinkState_st : nvJitLink {
  std::vector<CUjit_option> names;
  void** values;
};

namespace {

cudaError_t addData(nvJitLink* link, int /*type*/, const char* bytes, std::size_t size) {
  if (link == nullptr || bytes == nullptr)
    return link == nullptr ? cudaErrorInvalidResourceHandle : cudaErrorInvalidValue;
  if (std::string_view(bytes, size).starts_with("\xed\x43\x4e\x7f") ||
      std::string_view(bytes, size).starts_with("BC\xc0\xde"))
    refuse("cannot simulate a link of NVIDIA's own intermediate code; compile it to PTX, or with heddle's NVRTC");
  return link->parts.add({bytes, size}), cudaSuccess;
}

cudaError_t addFile(nvJitLink* link, int type, const char* path) {
  if (link == nullptr) return cudaErrorInvalidResourceHandle;
  const std::optional<std::string> image = contentsOfFile(path);
  return image ? addData(link, type, image->data(), image->size()) : cudaErrorFileNotFound;
}

nvJitLinkResult linkerResult(cudaError_t error) {
  return error == cudaSuccess             ? NVJITLINK_SUCCESS
         : error == cudaErrorFileNotFound ? NVJITLINK_ERROR_INVALID_INPUT
                                          : NVJITLINK_ERROR_NULL_INPUT;
}

}  // namespace

namespace heddle::driver {

HEDDLE_DRIVER(LinkCreate, kContext, [](unsigned count, CUjit_option* names, void** values, CUlinkState* link) {
  return link != nullptr ? give(link, new CUlinkState_st{{}, {names, names + count}, values}) : cudaErrorInvalidValue;
})
HEDDLE_DRIVER(LinkAddData, kContext, addData)
HEDDLE_DRIVER(LinkAddFile, kContext, addFile)
HEDDLE_DRIVER(LinkComplete, kContext, [](CUlinkState link, void** image, std::size_t* size) {
  if (link == nullptr) return cudaErrorInvalidResourceHandle;
  const bool succeeded = link->complete();
  JitOptions{static_cast<unsigned>(link->names.size()), link->names.data(), link->values}.report(link->errors);
  give(size, link->image.size());
  return succeeded ? give(image, link->image.data()) : cudaErrorInvalidPtx;
})
HEDDLE_DRIVER(LinkDestroy, kInit, [](CUlinkState link) {
  const cudaError_t error = require(link != nullptr, cudaErrorInvalidResourceHandle);
  delete link;
  return error;
})

}  // namespace heddle::driver

nvJitLinkResult nvJitLinkVersion(unsigned* major, unsigned* minor) {
  return give(minor, 0), linkerResult(give(major, CUDART_VERSION / 1000));
}
nvJitLinkResult nvJitLinkCreate(nvJitLinkHandle* link, uint32_t optionCount, const char** options) {
  static const auto& known = *new std::regex(
      "--?(arch|maxrregcount|time|verbose|lto|ptx|O[0-9]?|g|lineinfo|ftz|prec-div|prec-sqrt|fma|kernels-used|variables-"
      "used|optimize-unused-variables|"
      "Xptxas|Xnvvm|split-compile(-extended)?|jump-table-density|no-cache|device-stack-protector|r)(=[^]*)?");
  if (link == nullptr || options == nullptr) return NVJITLINK_ERROR_NULL_INPUT;
  bool hasArchitecture = false;
  for (const char* option : std::span(options, optionCount)) {
    if (!std::regex_match(option, known)) return NVJITLINK_ERROR_UNRECOGNIZED_OPTION;
    hasArchitecture = hasArchitecture || std::strstr(option, "-arch") != nullptr;
  }
  return hasArchitecture ? linkerResult(give(link, new nvJitLink)) : NVJITLINK_ERROR_MISSING_ARCH;
}
nvJitLinkResult nvJitLinkDestroy(nvJitLinkHandle* link) {
  if (link != nullptr) delete std::exchange(*link, nullptr);
  return linkerResult(require(link != nullptr));
}
nvJitLinkResult nvJitLinkAddData(nvJitLinkHandle link, nvJitLinkInputType type, const void* bytes, size_t size,
                                 const char* /*name*/) {
  if (link != nullptr && bytes == nullptr) return NVJITLINK_ERROR_INVALID_INPUT;
  return linkerResult(pass(addData, link, type, bytes, size));
}
nvJitLinkResult nvJitLinkAddFile(nvJitLinkHandle link, nvJitLinkInputType type, const char* path) {
  return linkerResult(addFile(link, type, path));
}
nvJitLinkResult nvJitLinkComplete(nvJitLinkHandle link) {
  return link == nullptr    ? NVJITLINK_ERROR_NULL_INPUT
         : link->complete() ? NVJITLINK_SUCCESS
                            : NVJITLINK_ERROR_PTX_COMPILE;
}

#define HEDDLE_LINKER_OUTPUT(kind, Byte, text)                                                                \
  HEDDLE_OUTPUT(nvJitLinkResult, nvJitLinkGet##kind, nvJitLinkHandle, Byte, text, NVJITLINK_ERROR_NULL_INPUT, \
                NVJITLINK_ERROR_NULL_INPUT)
HEDDLE_LINKER_OUTPUT(LinkedCubin, void, handle->image)
HEDDLE_LINKER_OUTPUT(LinkedPtx, char, handle->image)
HEDDLE_LINKER_OUTPUT(ErrorLog, char, handle->errors)
HEDDLE_LINKER_OUTPUT(InfoLog, char, std::string())
