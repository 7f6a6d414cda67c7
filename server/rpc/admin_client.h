// The curator's line to a running server.
#pragma once

#include <memory>
#include <string>

#include "server/curator/admin.h"
#include "server/curator/directory.h"

namespace privsq {

// The admin socket of a directory. A socket's path holds about 100 bytes, so this one goes through
// a descriptor of the directory, and is good while this object lives.
class AdminSocket {
 public:
  explicit AdminSocket(const Directory& directory);

  std::string path() const;
  std::string address() const { return "unix:" + path(); }
  bool IsListening() const;

 private:
  Descriptor directory_;
};

// Null if no server listens. Whoever can read the directory's keys is the curator.
absl::StatusOr<std::unique_ptr<Admin>> ConnectToServer(const Directory& directory);

}  // namespace privsq
