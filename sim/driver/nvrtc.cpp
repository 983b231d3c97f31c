// NVRTC's functions.
#include <nvrtc.h>

#include "abi/image.h"
#include "api/api.h"
#include "driver/outputs.h"
#include "driver/source_program.h"

using namespace heddle;

struct _nvrtcProgram : driver::SourceProgram {  // NOLINT(bugprone-reserved-identifier)
  Outcome outcome;
  std::map<std::string, std::string> symbols;  // by expression
  bool isCompiled = false;
};

namespace {

constexpr std::array kArchitectures{75, 80, 86, 87, 89, 90};

nvrtcResult compilerResult(cudaError_t error) {
  return error == cudaSuccess ? NVRTC_SUCCESS : NVRTC_ERROR_INVALID_INPUT;
}

bool hasAll(const char* const* texts, int count) {
  return count == 0 || (count > 0 && texts != nullptr && std::find(texts, texts + count, nullptr) == texts + count);
}

}  // namespace

const char* nvrtcGetErrorString(nvrtcResult result) {
#define HEDDLE_COMPILER_ERROR(name) , "NVRTC_ERROR_" #name
  constexpr std::array kNames{"NVRTC_SUCCESS" __HEDDLE_NVRTC_ERRORS(HEDDLE_COMPILER_ERROR)};
  return result < kNames.size() ? kNames[result] : "NVRTC_ERROR unknown";
}

nvrtcResult nvrtcVersion(int* major, int* minor) {
  return give(minor, 0), compilerResult(give(major, CUDART_VERSION / 1000));
}
nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return compilerResult(give(count, kArchitectures.size())); }
nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  if (architectures != nullptr) std::ranges::copy(kArchitectures, architectures);
  return compilerResult(require(architectures != nullptr));
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int headerCount,
                               const char* const* headers, const char* const* headerNames) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (source == nullptr || !hasAll(headers, headerCount) || !hasAll(headerNames, headerCount))
    return NVRTC_ERROR_INVALID_INPUT;
  std::string own = name != nullptr ? name : "";
  std::ranges::replace_if(own, [](char letter) { return letter == '"' || letter == '\n'; }, '_');
  const std::string last = std::filesystem::path(own).filename();
  *program = new _nvrtcProgram{{last.find_first_not_of('.') != std::string::npos ? own : "default_program", source}};
  for (int i = 0; i < headerCount; ++i) (*program)->headers.try_emplace(headerNames[i], headers[i]);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  if (program == nullptr || *program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  delete std::exchange(*program, nullptr);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* expression) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (expression == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  if (program->isCompiled) return NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION;
  program->expressions.emplace_back(expression);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int optionCount, const char* const* options) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (!hasAll(options, optionCount)) return NVRTC_ERROR_INVALID_INPUT;
  // With the baton, so that no other thread is taken to be waiting for this one.
  const Baton baton(programsDevice().threads(), __builtin_frame_address(0));
  try {
    program->outcome = program->compile({options, options + optionCount});
  } catch (const std::runtime_error& problem) {
    refuse(problem.what());
  }
  const auto& [image, log] = program->outcome;
  program->isCompiled = !image.empty();
  if (image.empty()) return log.starts_with("heddle: ") ? NVRTC_ERROR_INVALID_OPTION : NVRTC_ERROR_COMPILATION;
  std::size_t at = 0;
  for (const std::string& expression : program->expressions) {
    at = image.find(kPackedName, at) + kPackedName.size();
    program->symbols[expression] = image.substr(at, image.find('\n', at) - at);
  }
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* expression, const char** symbol) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (expression == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  if (!program->isCompiled) return NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION;
  const auto known = program->symbols.find(expression);
  return known != program->symbols.end() ? compilerResult(give(symbol, known->second.c_str()))
                                         : NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
}

#define HEDDLE_COMPILER_OUTPUT(kind, field)                                                                          \
  HEDDLE_OUTPUT(nvrtcResult, nvrtcGet##kind, nvrtcProgram, char, handle->outcome.field, NVRTC_ERROR_INVALID_PROGRAM, \
                NVRTC_ERROR_INVALID_INPUT)
HEDDLE_COMPILER_OUTPUT(ProgramLog, log)
HEDDLE_COMPILER_OUTPUT(PTX, image)
HEDDLE_COMPILER_OUTPUT(CUBIN, image)
HEDDLE_COMPILER_OUTPUT(LTOIR, image)

#define HEDDLE_REFUSED_COMPILATION(name, ...) \
  nvrtcResult nvrtc##name(__VA_ARGS__) { refuseCall("nvrtc" #name); }
__HEDDLE_NVRTC_REFUSED(HEDDLE_REFUSED_COMPILATION)
