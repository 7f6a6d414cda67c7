privsq_library(curator
  PUBLIC privsq_ledger privsq_vault
  PRIVATE privsq_wire OpenSSL::Crypto spdlog::spdlog nlohmann_json::nlohmann_json absl::time)
