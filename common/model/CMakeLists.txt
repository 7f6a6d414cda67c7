privsq_library(model
  PUBLIC absl::status absl::statusor absl::strings absl::str_format absl::flat_hash_map absl::flat_hash_set
         absl::time absl::synchronization absl::int128 nlohmann_json::nlohmann_json Threads::Threads)
