#include "server/curator/shelf.h"

#include "absl/algorithm/container.h"

namespace privsq {

void Shelf::Put(Served table) {
  const std::string name = table.vault->source().dataset;
  Entry entry{std::move(table)};  // Takes the old one away, to be freed outside the lock.
  const std::lock_guard lock(mutex_);
  std::swap(entries_[name], entry);
}

void Shelf::PutView(const std::string& analyst, Served view, int64_t expires) {
  const Source source = view.vault->source();
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_.at(source.dataset);
  if (entry.table.vault->source().version == source.version)
    entry.views[{analyst, source.view}] = {std::move(view), expires};
}

std::optional<Served> Shelf::Find(const std::string& dataset, const std::string& analyst,
                                  const std::string& job) const {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(dataset);
  if (entry == entries_.end()) return std::nullopt;
  const auto& views = entry->second.views;
  const auto view = views.empty() ? views.end() : views.find({analyst, job});
  return view == views.end() ? entry->second.table : view->second.served;
}

int Shelf::CountViews(const std::string& dataset, const std::string& analyst) const {
  const std::lock_guard lock(mutex_);
  return absl::c_count_if(entries_.at(dataset).views,
                          [&](const auto& view) { return view.first.first == analyst; });
}

void Shelf::ImproveSize(const Source& source, const std::string& analyst, const NoisySize& size) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_.at(source.dataset);
  const auto view = entry.views.find({analyst, source.view});
  Served& served = view == entry.views.end() ? entry.table : view->second.served;
  if (served.vault->source() != source || size.scale >= served.dataset->size.scale) return;
  auto better = std::make_shared<Dataset>(*served.dataset);
  better->size = size;
  served.dataset = std::move(better);
}

void Shelf::DropView(const std::string& dataset, const std::string& analyst,
                     const std::string& job) {
  const std::lock_guard lock(mutex_);
  entries_.at(dataset).views.erase({analyst, job});
}

void Shelf::DropExpiredViews(int64_t now) {
  const std::lock_guard lock(mutex_);
  for (auto& [name, entry] : entries_)
    std::erase_if(entry.views, [now](const auto& view) { return view.second.expires <= now; });
}

}  // namespace privsq
