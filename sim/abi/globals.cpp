// The objects that compiled code names.
#include "abi/hooks.h"

heddle::Running __heddle_running;
heddle::HostWatch __heddle_host_watch;
constinit heddle::Windows __heddle_windows = heddle::kSpacious;
