#include "driver/loading.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include "abi/image.h"
#include "base/cache.h"
#include "base/programs.h"
#include "base/source.h"

namespace heddle::driver {
namespace {

namespace fs = std::filesystem;

struct Loads {
  unsigned count = 0;
  std::vector<Module*> retired;
};

Loads& loadsOf(const std::string& library) {
  static auto& all = *new std::map<std::string, Loads>;
  return all[library];
}

std::string sized(std::string_view bytes) {
  const std::uint64_t size = bytes.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size).append(bytes);
}

std::string firstLineOf(const std::string& text) { return text.substr(0, text.find('\n')); }

}  // namespace

std::string_view imageAt(const void* bytes) {
  const auto* first = static_cast<const char*>(bytes);
  // No mark is read past the end of a short text.
  const auto startsWith = [&](std::string_view mark) {
    return std::mismatch(mark.begin(), mark.end(), first).first == mark.end();
  };
  if (startsWith(kWrapperMark)) first = numberAt<const char*>(first + 8);
  if (startsWith(kCubinMark)) return kCubinMark;
  if (!startsWith(kFatbinMark) && !startsWith(kLinkedMark)) return {first, strnlen(first, kMostImageBytes + 1)};
  return {first, kImageHeaderSize + std::min(numberAt<std::uint64_t>(first + kFatbinMark.size()), kMostImageBytes)};
}

Compiled compile(Device& device, std::string_view image) try {
  if (image.size() > kMostImageBytes) refuse("cannot simulate a module of more than 256 MiB");
  const CacheEntry entry(image);
  std::string errors;
  const fs::path library = entry.obtain([&](const std::string& made) -> std::optional<Words> {
    const fs::path input = entry.folder() / "image";
    replaceFile(input, image);
    const int status = runAside(
        {privateFile("heddle-lower"), input, "-o", made, "-heddle-load", "-heddle-library=" + privateFile("").string()},
        made + ".log");
    errors = readFile(made + ".log");
    Words sources = readLines(made + ".inputs").value_or(Words());
    for (const std::string& temporary : {input.string(), made + ".log", made + ".inputs"}) fs::remove(temporary);
    if (errors.starts_with("cannot simulate")) refuse(firstLineOf(errors));
    if (status > 1)
      refuse("heddle-lower failed on a module that the program loads; this is a bug in heddle: " + firstLineOf(errors));
    return fs::exists(made) ? std::optional(sources) : std::nullopt;
  });
  if (library.empty())
    device.run().log.notice("A module was not loaded, because of this " +
                            firstLineOf(errors).substr(std::min(errors.find("error"), firstLineOf(errors).size())));
  return {library, errors};
} catch (const std::runtime_error& problem) {
  refuse(problem.what());
}

Module& load(Device& device, const std::string& library) try {
  Loads& loads = loadsOf(library);
  if (!loads.retired.empty() && device.streams().waiting() == 0 && device.operations().allSettled() &&
      device.run().machine.devices == 1) {
    Module& module = *loads.retired.back();
    loads.retired.pop_back();
    device.modules().restart(module);
    return module;
  }
  // The loader takes one file only once.
  const std::string own = loads.count++ == 0 ? library : fmt::format("{}.{}.{}", library, getpid(), loads.count);
  if (own != library) fs::copy_file(library, own, fs::copy_options::overwrite_existing);
  void* opened = dlopen(own.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (own != library) fs::remove(own);
  if (opened == nullptr) throw BadInput(fmt::format("cannot load a compiled module: {}", dlerror()));
  Module& module = *static_cast<Module*>(dlsym(opened, kLoadedModule));
  device.modules().add(module);
  device.modules().initialise();
  return module;
} catch (const std::runtime_error& problem) {
  refuse(problem.what());
}

void retire(Module& module, const std::string& library) { loadsOf(library).retired.push_back(&module); }

void Parts::add(std::string_view image) {
  // The device runtime's functions are refused where PTX calls them.
  if (!image.starts_with("!<arch>")) contents_ += sized(image);
}

std::string Parts::linked() const { return std::string(kLinkedMark) + sized(contents_); }

}  // namespace heddle::driver
