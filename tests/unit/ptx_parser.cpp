// The PTX parser, on what it prints and on noise.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "syntax/parse.h"

namespace {

using heddle::ptx::Parser;
using heddle::ptx::Statement;

std::string pick(const std::vector<std::string>& options) { return *rc::gen::elementOf(options); }

RC_GTEST_PROP(PtxParser, ReadsBackWellFormedStatements, ()) {
  const auto gap = [] { return pick({" ", "\t", "\n", " /* ; } */ ", " // ; {\n"}); };
  std::vector<std::pair<std::string, size_t>> written;
  std::string text;
  for (int left = *rc::gen::inRange(0, 8); left > 0; --left) {
    written.emplace_back(pick({"add.cc.u32", "ld.shared::cta.v2.f32", "exit"}), *rc::gen::inRange<size_t>(0, 5));
    text += pick({"", "@p ", "@!%p1 "}) + written.back().first + gap();
    for (size_t i = 0; i < written.back().second; ++i) {
      text += (i == 0 ? "" : "," + gap()) +
              pick({"$0", "%tid.x", "-1", "0f3F800000", "{a, b}", "[$1+-4]", "[r - 8]", "d|p", "!q"});
    }
    text += ";" + gap();
  }
  std::vector<std::pair<std::string, size_t>> read;
  for (const Statement& statement : Parser(text).parse()) read.emplace_back(statement.name, statement.operands.size());
  RC_ASSERT(read == written);
}

RC_GTEST_PROP(PtxParser, ParsesOrRefusesAnyText, ()) {
  const std::string text =
      *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab1 .,;:{}[]<>@!|+-$%/*\n\xff")));
  try {
    for (const Statement& statement : Parser(text).parse()) RC_ASSERT(!statement.name.empty());
  } catch (const heddle::ptx::Unsupported& refusal) {
    RC_ASSERT(std::string(refusal.what()).starts_with("the PTX "));
  }
}

}  // namespace
