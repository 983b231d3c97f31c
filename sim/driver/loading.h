// From a module's image to code in this process. heddle-lower compiles it, in a process of its own, into a cached
// library.
#pragma once
#include "api/api.h"

namespace heddle::driver {

// Finds where an image ends.
std::string_view imageAt(const void* bytes);

struct Compiled {
  std::string library;  // empty if the image is not valid
  std::string errors;
};
// Refuses an image that is valid and cannot be simulated. If it is not valid, a notice says why.
Compiled compile(Device& device, std::string_view image);

// Each load has variables of its own.
Module& load(Device& device, const std::string& library);
// A later load may take its place. The code stays, because findings name it.
void retire(Module& module, const std::string& library);

// What a link has been given.
class Parts {
 public:
  void add(std::string_view image);
  std::string linked() const;

 private:
  std::string contents_;
};

}  // namespace heddle::driver
