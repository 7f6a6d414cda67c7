// The tables and views that are being served.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "server/vault/vault.h"

namespace privsq {

// One version of a dataset, or one view. A request keeps the one that it started with.
struct Served {
  std::shared_ptr<const Dataset> dataset;
  std::shared_ptr<const Vault> vault;
};

// Thread-safe.
class Shelf {
 public:
  // Replaces the dataset's earlier version, and with it that version's views.
  void Put(Served table);
  // Does nothing if the version that the view was taken of has been replaced.
  void PutView(const std::string& analyst, Served view, int64_t expires);

  // The view that `job` has, or if it has none the dataset itself.
  std::optional<Served> Find(const std::string& dataset, const std::string& analyst = "",
                             const std::string& job = "") const;
  int CountViews(const std::string& dataset, const std::string& analyst) const;

  // Keeps `size` if `source` is still served and has no better one.
  void ImproveSize(const Source& source, const std::string& analyst, const NoisySize& size);

  void DropView(const std::string& dataset, const std::string& analyst, const std::string& job);
  void DropExpiredViews(int64_t now);

 private:
  struct View {
    Served served;
    int64_t expires = 0;
  };
  struct Entry {
    Served table;
    std::map<std::pair<std::string, std::string>, View> views;  // By analyst and job.
  };

  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace privsq
