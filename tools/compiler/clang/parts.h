// The parts of the plugin that makes clang take what nvcc takes. They work on its tokens, on the ids of its
// complaints and on its tree, so a program's text is never edited, and its lines and columns are its own.
#pragma once
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/ASTMutationListener.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaCUDA.h>

#include <map>

namespace heddle::front {

using Tokens = std::vector<clang::Token>;
using Consumer = std::unique_ptr<clang::ASTConsumer>;

// Only types tell that these are needed, and clang drops the expression once it has them. So a file that has one is
// read a second time.
enum class Mend : std::uint8_t {
  CountBytes,
  CompareWithNull,
  ClearArray,
  NameTemplate,
  NameType,
  NameThis,
  ShortenPointer,
  DropConstexpr,
  FoldExtent,
  EmptyBody
};
using Mends = std::map<clang::SourceLocation, Mend>;

// Has the preprocessor finish first, and gives the parser what the next two make of its tokens.
void feedParser(clang::CompilerInstance& compiler, Mends mends);
Tokens mended(clang::Preprocessor& preprocessor, const Tokens& tokens, const Mends& mends);
Tokens respelt(clang::Preprocessor& preprocessor, const Tokens& tokens);

// The file holds the mends that an earlier reading has asked for, and is given any more that this one does.
Mends mendsIn(const std::string& file);
Consumer siftComplaints(clang::CompilerInstance& compiler, const std::string& fileOfMends);

Consumer adjustDeclarations(clang::CompilerInstance& compiler);
Consumer allowUnevaluatedCalls(clang::CompilerInstance& compiler);
Consumer markHostCalls();

// The folders are those in which NVRTC would find a header.
Consumer actAsNvrtc(clang::CompilerInstance& compiler, std::vector<std::string> folders, bool isAllDevice);
Consumer listLayouts(std::string file);
Consumer listStatements(const clang::CompilerInstance& compiler, std::string file);

// Names the cause of an error, where clang's own message does not. Otherwise it is empty.
std::string explain(const clang::Diagnostic& complaint);

}  // namespace heddle::front
