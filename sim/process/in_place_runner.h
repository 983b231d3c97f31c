// Runs a test's body in this process, with the device reset in place between the runs.
#pragma once
#include "api/api.h"
#include "heddle/heddle.h"
#include "search/search.h"

namespace heddle {

class InPlaceRunner : public Runner {
 public:
  explicit InPlaceRunner(const Body& body);

  void start(const Request& request) override { request_ = request; }
  RunResult finishOldest() override;

 private:
  Device& device_ = programsDevice();
  const Body& body_;
  Request request_;
  std::vector<std::pair<Address, std::vector<unsigned char>>> outside_;
};

}  // namespace heddle
