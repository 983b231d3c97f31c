// What heddle run, explore and shrink start for a command that heddle did not build. libheddle does all the work.
extern "C" int heddle_run_command(int count, char** arguments);

int main(int count, char** arguments) { return heddle_run_command(count - 1, arguments + 1); }
