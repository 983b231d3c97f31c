// Requests and results as bytes, between the processes of a search. All are one program, so the format needs no
// version.
#pragma once
#include "search/run.h"

namespace heddle {

// For Request, RunResult, Finding and a vector of strings.
template <class Message>
std::string pack(Message message);
template <class Message>
Message unpack(std::string_view bytes);

}  // namespace heddle
