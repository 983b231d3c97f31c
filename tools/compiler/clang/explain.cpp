// A header or a name that is missing may be one that heddle lacks on purpose.
#include <clang/Basic/DiagnosticLex.h>

#include "parts.h"

using namespace clang;

namespace heddle::front {
namespace {

std::string subjectOf(const Diagnostic& complaint) {
  switch (complaint.getNumArgs() != 0 ? complaint.getArgKind(0) : DiagnosticsEngine::ak_sint) {
    case DiagnosticsEngine::ak_std_string: return complaint.getArgStdStr(0);
    case DiagnosticsEngine::ak_identifierinfo: return complaint.getArgIdentifier(0)->getName().str();
    case DiagnosticsEngine::ak_declarationname:
      return DeclarationName::getFromOpaqueInteger(complaint.getRawArg(0)).getAsString();
    default: return {};
  }
}

}  // namespace

std::string explain(const Diagnostic& complaint) {
  constexpr std::array<unsigned, 7> kOfNames{diag::err_undeclared_var_use, diag::err_undeclared_var_use_suggest,
                                             diag::err_unknown_typename,   diag::err_unknown_typename_suggest,
                                             diag::err_no_template,        diag::err_no_template_suggest,
                                             diag::err_no_member};
  const std::string subject = subjectOf(complaint);
  const auto beginsWith = [&](std::initializer_list<StringRef> prefixes) {
    return llvm::any_of(prefixes, [&](StringRef prefix) { return StringRef(subject).starts_with(prefix); });
  };
  if (complaint.getID() == diag::err_pp_file_not_found) {
    if (beginsWith({"cub/", "thrust/", "cuda/"}))
      return "this header is CCCL's. Install conda-forge's cccl, or clone NVIDIA/cccl, and set HEDDLE_CCCL to its "
             "include folder.";
    if (beginsWith({"cudnn", "cufft", "cusolver", "cusparse", "cutensor", "nccl", "npp", "nvjpeg", "nvml"}))
      return "this header is a vendor library's. With -I and its folder, the program builds, and runs until it calls "
             "the library.";
  }
  if (!llvm::is_contained(kOfNames, complaint.getID())) return {};
  if (beginsWith(
          {"CU_", "CUDA_ERROR", "CUmod", "CUmem", "cuCtx", "cuDevice", "cuGet", "cuLaunch", "cuMem", "cuModule"}))
    return "heddle's <cuda.h> does not have this name of the driver API, or this file has not included it";
  return subject == "texture" || beginsWith({"cudaBindTexture"})
             ? "cannot simulate texture references, which CUDA 12 removed"
             : "";
}

}  // namespace heddle::front
