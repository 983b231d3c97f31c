// A program that races if its first argument says so, and then misbehaves as its second says.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <string>

__global__ void store(int* word) { *word = threadIdx.x; }
__global__ void draw(int* word) { atomicExch(word, blockIdx.x); }
__global__ void spin(int* word) {
  for (;;) ++*word;
}

int* word;

int winnerOf(int blocks) {
  int winner = 0;
  draw<<<blocks, 1>>>(word);
  cudaMemcpy(&winner, word, sizeof winner, cudaMemcpyDeviceToHost);
  return winner;
}

void sayReady() { std::ofstream("ready") << getpid() << '\n'; }

void handleOwnSignals() {
  struct sigaction before{};
  sigaction(SIGSEGV, nullptr, &before);
  std::signal(SIGTERM, [](int) { puts("terminated"); });
  std::signal(SIGSEGV, [](int signal) {
    puts("crashed");
    std::signal(signal, SIG_DFL);
  });
  puts(before.sa_handler == SIG_DFL ? "default" : "taken");
  std::raise(SIGTERM);
  size_t (*volatile unguarded)(const char*) = strlen;
  printf("%zu", unguarded(reinterpret_cast<char*>(word)));
}

int main(int /*count*/, char** arguments) {
  const std::string mode = arguments[2];
  if (mode == "child" && fork() != 0) return wait(nullptr) < 0;
  if (mode == "orphan" && fork() != 0) return 0;
  if (mode == "orphan") usleep(200'000);
  cudaMalloc(&word, sizeof(int));
  store<<<1, std::string(arguments[1]) == "race" ? 2 : 1>>>(word);
  if (mode == "exec") execlp("true", "true", nullptr);
  if (mode == "failed-exec") return execl("/nonexistent", "nonexistent", nullptr) + 1;
  cudaDeviceSynchronize();

  if (mode == "hang" || (mode == "rare-hang" && winnerOf(2) == 0)) sayReady(), pause();
  if (mode == "kernel") sayReady(), spin<<<1, 1>>>(word);
  if (mode == "abort") abort();
  if (mode == "handlers") handleOwnSignals();
  while (mode == "print") puts("a line");
  if (mode == "bytes") putchar(0x80 + winnerOf(3));
  if (mode == "address") printf("%p %p\n", malloc(100 + winnerOf(3)), static_cast<const void*>(&mode));
  if (mode == "unsteady") {
    const bool ranBefore = static_cast<bool>(std::ifstream("ready"));
    sayReady();
    printf("%d", winnerOf(ranBefore ? 3 : 2));
  }
  if (mode == "once" && !std::ifstream("ready")) sayReady(), store<<<1, 2>>>(word);
}
