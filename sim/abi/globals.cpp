// The two objects that compiled code names.
#include "abi/hooks.h"

heddle::Running __heddle_running;
heddle::HostWatch __heddle_host_watch;
