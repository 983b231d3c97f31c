// Findings in the words of a Triton kernel's author, who has programs and tensors, and no threads.
#pragma once
#include "heddle/report.h"

namespace heddle {

void putInTritonsWords(Finding& finding, unsigned blocksOfProgram);

}  // namespace heddle
