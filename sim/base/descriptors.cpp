#include "base/descriptors.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "base/refusal.h"

namespace heddle {

bool receiveAll(int socket, void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t got = read(socket, static_cast<char*>(bytes) + done, size - done);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    done += std::max<ssize_t>(got, 0);
  }
  return true;
}

int checked(int result, const char* doing) {
  if (result < 0) throw BadInput(fmt::format("cannot {}: {}", doing, std::strerror(errno)));
  return result;
}

int scratchFile(const char* name) { return checked(memfd_create(name, MFD_CLOEXEC), "make a scratch file"); }

std::string pathOf(int file) { return fmt::format("/proc/{}/fd/{}", getpid(), file); }

int moveOutOfTheWay(int file) {
  constexpr int kHigh = 200;
  const int moved = fcntl(file, F_DUPFD_CLOEXEC, kHigh);
  close(file);
  return moved;
}

std::string contentsOf(int file) {
  std::string contents(std::max<off_t>(0, lseek(file, 0, SEEK_END)), '\0');
  for (std::size_t done = 0; done < contents.size();) {
    const ssize_t got = pread(file, &contents[done], contents.size() - done, static_cast<off_t>(done));
    if (got <= 0) contents.resize(done);
    done += std::max<ssize_t>(got, 0);
  }
  return contents;
}

bool writeAll(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

bool sendMessage(int socket, std::string_view bytes) {
  const std::size_t size = bytes.size();
  const std::string message = std::string(reinterpret_cast<const char*>(&size), sizeof size).append(bytes);
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return true;
}

std::optional<std::string> receiveMessage(int socket) {
  std::size_t size = 0;
  if (!receiveAll(socket, &size, sizeof size)) return std::nullopt;
  std::string bytes(size, '\0');
  return receiveAll(socket, bytes.data(), size) ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace heddle
